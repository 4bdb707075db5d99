"""What a method is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from fauxward.core.results.models import DependsOn
from fauxward.core.tables import Array
from fauxward.ml.data.subjects import Subjects
from fauxward.ml.features.block import Block, Features
from fauxward.ml.state import State, TrainingSplit

FEW_LABELS = 400  # under which a method builds on its starter
OF_POSTS = ("post", "other posts")  # the groups that a thread has only for a method with a step `between`
D = TypeVar("D", bound=Subjects)


@dataclass(frozen=True)
class Learner(Generic[D]):
    """`fit` returns plain data, and `predict` turns that into the logits of some rows.

    Args:
        blocks: those that it needs fitted, in order.
        applies: whether to train it at all, on this data and split.
        needs_evidence: whether it has nothing to say of a subject without the task's evidence, such as comments.
    """

    name: str
    fit: Callable[[Features[D], TrainingSplit], State]
    predict: Callable[[State, Features[D], Array], Array]
    blocks: tuple[Block[..., Any], ...] = ()
    applies: Callable[[D, TrainingSplit], bool] = lambda data, split: True
    needs_evidence: bool = True


@dataclass(frozen=True)
class Method(Generic[D]):
    """One or more learners, each trained on `members` splits of the training data. Their logits are blended.

    `depends_on` says what a subject's score is made from. If only from its own `thread`, a change elsewhere is not
    scored again, an explanation reads that thread alone, and Ray scores the threads in parts.

    If it may read the post, the results of its learners go on to the method `between`, over the graph of posts.
    """

    name: str
    learners: tuple[Learner[D], ...]
    members: int = 1
    depends_on: DependsOn = "dataset"
    between: "Method[Any] | None" = None
    starter: "Method[Any] | None" = None

    def groups(self, data: D) -> list[str]:
        """Those of the data's groups of features that are worth leaving out."""
        unused = OF_POSTS if set(OF_POSTS) <= set(data.groups) and not self.between else ()
        return [group for group in data.groups if group not in unused]
