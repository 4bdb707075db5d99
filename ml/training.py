"""The one training loop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from fauxward.core.progress import progress
from fauxward.core.tables import Array
from fauxward.ml.method import Lesson, State

Forward: TypeAlias = Callable[[nn.Module, Array], Tensor]  # the logits of some subjects
M = TypeVar("M", bound=nn.Module)


@dataclass(frozen=True)
class Schedule:
    batch: int = 32
    rate: float = 1e-3
    decay: float = 1e-4
    epochs: int = 60
    patience: int = 6  # epochs without a better validation loss
    least_steps: int = 20  # a small training set is passed over several times an epoch


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def train(build: Callable[[], nn.Module], forward: Forward, lesson: Lesson, schedule: Schedule) -> State:
    """Adam on class-weighted cross-entropy. Returns the weights of the epoch with the least validation loss."""
    with torch.random.fork_rng(), progress("Training") as advance:
        torch.manual_seed(lesson.seed)
        network = build().to(device())
        optimiser = torch.optim.Adam(network.parameters(), schedule.rate, weight_decay=schedule.decay, fused=True)
        loss = nn.CrossEntropyLoss(torch.tensor(lesson.class_weights, dtype=torch.float32, device=device()))
        y = torch.tensor(lesson.y, device=device())
        checked = lesson.val if len(lesson.val) else lesson.train
        best: State = {}
        least, waited = np.inf, 0
        for _ in range(schedule.epochs):
            network.train()
            for _ in range(max(1, schedule.least_steps // -(-len(lesson.train) // schedule.batch))):
                for batch in torch.from_numpy(lesson.train)[torch.randperm(len(lesson.train))].split(schedule.batch):
                    optimiser.zero_grad()
                    loss(forward(network, batch.numpy()), y[batch]).backward()
                    optimiser.step()
            logits = torch.from_numpy(infer(network, forward, checked, schedule.batch)).to(device())
            if (found := loss(logits, y[checked]).item()) < least - 1e-4 or not best:
                least, waited = found, 0
                best = {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}
            elif (waited := waited + 1) >= schedule.patience:
                break
            advance(1)
    return best


def infer(network: nn.Module, forward: Forward, rows: Array, batch: int) -> Array:
    network.eval()
    with torch.no_grad():
        parts = [forward(network, rows[start : start + batch]) for start in range(0, len(rows), batch)]
    return torch.cat(parts).cpu().numpy()


def restored(build: Callable[[], M], weights: State) -> M:
    with torch.random.fork_rng():
        network = build()
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    return network.to(device())
