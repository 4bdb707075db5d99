"""Fitting and running a network: the one training loop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from fauxward.core.progress import progress
from fauxward.core.tables import Array
from fauxward.ml.data.batching import GraphSet
from fauxward.ml.features.block import Block, Features
from fauxward.ml.linalg import batches, device
from fauxward.ml.method import Learner
from fauxward.ml.state import State, TrainingSplit

Forward: TypeAlias = Callable[[nn.Module, Array], Tensor]  # the logits of some subjects
MOST_STEPS = 500  # in an epoch; more labels make larger batches


@dataclass(frozen=True)
class Schedule:
    batch: int = 32
    rate: float = 1e-3
    decay: float = 1e-4
    epochs: int = 60
    patience: int = 6  # epochs without a better validation loss
    least_steps: int = 20  # a small training set is passed over several times an epoch


@dataclass(frozen=True)
class Setup:
    """A kind of network, joined to some data."""

    build: Callable[[int], nn.Module]  # given the number of classes
    forward: Forward
    schedule: Schedule
    parts: Callable[[Array], list[Array]] | None = None  # how to batch rows for inference; by default as for training

    @classmethod
    def for_graphs(cls, network: Callable[[int, int], nn.Module], graphs: GraphSet, schedule: Schedule) -> "Setup":
        """For a network that takes `(x, edge_index, batch)`, and a graph a subject."""
        return cls(
            lambda classes: network(graphs.width, classes),
            lambda built, rows: built(*graphs.batch(rows)),
            schedule,
            graphs.parts,
        )


def network_learner(name: str, setup: Callable[[Features[Any]], Setup], *blocks: Block[..., Any]) -> Learner[Any]:
    return Learner(
        name,
        lambda features, split: fit_network(setup(features), split),
        lambda state, features, rows: run_network(setup(features), state, rows),
        blocks,
    )


def fit_network(setup: Setup, split: TrainingSplit) -> State:
    """Adam on class-weighted cross-entropy. The state has the weights of the epoch with the least validation loss."""
    schedule = setup.schedule
    size = max(schedule.batch, len(split.train) // MOST_STEPS)
    passes = max(1, schedule.least_steps // len(batches(split.train, size)))
    checked = split.val if len(split.val) else split.train
    with torch.random.fork_rng(), progress("Training") as advance:
        torch.manual_seed(split.seed)
        network = setup.build(split.classes).to(device())
        optimiser = torch.optim.Adam(network.parameters(), schedule.rate, weight_decay=schedule.decay, fused=True)
        loss = nn.CrossEntropyLoss(torch.tensor(split.class_weights, dtype=torch.float32, device=device()))
        y = torch.tensor(split.y, device=device())
        best: State = {}
        least, waited = np.inf, 0
        for _ in range(schedule.epochs):
            network.train()
            for _ in range(passes):
                for batch in batches(split.train[torch.randperm(len(split.train)).numpy()], size):
                    optimiser.zero_grad()
                    loss(setup.forward(network, batch), y[batch]).backward()
                    optimiser.step()
            found = loss(infer(network, setup.forward, batches(checked, size)), y[checked]).item()
            if found < least - 1e-4 or not best:
                least, waited = found, 0
                best = {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}
            elif (waited := waited + 1) >= schedule.patience:
                break
            advance(1)
    return {"weights": best, "classes": split.classes}


def run_network(setup: Setup, state: State, rows: Array) -> Array:
    with torch.random.fork_rng():  # building draws initial weights, which must not move the caller's seed
        network = setup.build(state["classes"])
    network.load_state_dict({name: torch.tensor(value) for name, value in state["weights"].items()})
    parts = setup.parts(rows) if setup.parts else batches(rows, setup.schedule.batch)
    return infer(network.to(device()), setup.forward, parts).cpu().numpy()


def infer(network: nn.Module, forward: Forward, parts: list[Array]) -> Tensor:
    network.eval()
    with torch.no_grad():
        return torch.cat([forward(network, rows) for rows in parts])
