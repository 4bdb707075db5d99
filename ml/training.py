"""The one training loop."""

from collections.abc import Callable, Iterable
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
MOST_STEPS = 500  # in an epoch; more labels make larger batches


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
        size = max(schedule.batch, len(lesson.train) // MOST_STEPS)
        best: State = {}
        least, waited = np.inf, 0
        for _ in range(schedule.epochs):
            network.train()
            for _ in range(max(1, schedule.least_steps // -(-len(lesson.train) // size))):
                for batch in batches(lesson.train[torch.randperm(len(lesson.train)).numpy()], size):
                    optimiser.zero_grad()
                    loss(forward(network, batch), y[batch]).backward()
                    optimiser.step()
            logits = torch.from_numpy(infer(network, forward, batches(checked, size))).to(device())
            if (found := loss(logits, y[checked]).item()) < least - 1e-4 or not best:
                least, waited = found, 0
                best = {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}
            elif (waited := waited + 1) >= schedule.patience:
                break
            advance(1)
    return best


def batches(rows: Array, size: int) -> list[Array]:
    return np.split(rows, range(size, len(rows), size))


def infer(network: nn.Module, forward: Forward, parts: Iterable[Array]) -> Array:
    network.eval()
    with torch.no_grad():
        return torch.cat([forward(network, rows) for rows in parts]).cpu().numpy()


def restored(build: Callable[[], M], weights: State) -> M:
    with torch.random.fork_rng():
        network = build()
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    return network.to(device())
