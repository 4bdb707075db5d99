"""The registry of tasks and their methods. It names its modules as text, so reading it imports no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from fauxward.core.errors import InputError, choose

if TYPE_CHECKING:
    from fauxward.ml.data.subjects import Subjects
    from fauxward.ml.data.tables import Tables
    from fauxward.ml.method import Method


@dataclass(frozen=True)
class Task:
    """What is scored, and from what.

    Args:
        needs: the count of `stats` without which there is nothing to learn from.
        data: `module:function` in `ml.data`, which makes the subjects.
        methods: each one's `module:constant` in `ml.methods`, the default first.
        compared: what an evaluation compares unless told otherwise. A saved model is compared with the last two.
        graphs: the function in `ml.pyg` that gives its subjects as PyG data, if there is one.
        options: what its methods can be asked for, of `encoder`, `with_post` and `as_of`.
        starters: as `methods`, those of the models that come with Fauxward.
    """

    name: str
    of: Literal["post", "user"]
    about: str
    needs: str
    data: str
    methods: Mapping[str, str]
    compared: tuple[str, ...]
    graphs: str | None = None
    options: tuple[str, ...] = ()
    starters: Mapping[str, str] = field(default_factory=dict)

    def subjects(self, tables: "Tables", ids: Sequence[str] | None = None) -> "Subjects":
        """`ids` are the only subjects that are needed. A task may give others too."""
        found: Subjects = resolve_name(f"fauxward.ml.data.{self.data}")(tables, ids)
        return found

    def require_times(self) -> None:
        if "as_of" not in self.options:
            timed = " or ".join(task.name for task in _LISTED if "as_of" in task.options)
            raise InputError(
                f"--as-of is for the task {timed}: follows carry no time, so the earlier graph is unknown."
            )

    def method(self, name: str | None = None) -> "Method[Any]":
        return _resolved(choose(f"method for {self.name}", name or next(iter(self.methods)), self.methods))

    def trained_method(self, name: str) -> "Method[Any]":
        """That of a saved model, which may be a starter."""
        return _resolved(self.starters[name]) if name in self.starters else self.method(name)


def _resolved(place: str) -> "Method[Any]":
    found: Method[Any] = resolve_name(f"fauxward.ml.methods.{place}")
    return found


_LISTED = (
    Task(
        "comments",
        of="post",
        about="a post from its comments",
        needs="comments",
        data="threads:subjects",
        methods={
            "ensemble": "comments:METHOD",
            "fauxward": "fauxward:METHOD",
            "tfidf": "tfidf:METHOD",
            "fauxbuster": "baselines:FAUXBUSTER",
            "fake-image": "baselines:FAKE_IMAGE",
            "same": "baselines:SAME",
            "truth-discovery": "baselines:TRUTH_DISCOVERY",
            "fake-news": "baselines:FAKE_NEWS",
            "majority": "majority:BY_THREAD",
        },
        compared=("ensemble", "fauxward", "tfidf", "majority"),
        graphs="thread_graphs",
        options=("encoder", "with_post", "as_of"),
        starters={"starter-rumour": "starters:RUMOUR", "starter-false": "starters:FALSE"},
    ),
    Task(
        "sharers",
        of="post",
        about="a post from those who wrote and shared it",
        needs="shares",
        data="sharers:subjects",
        methods={
            "ensemble": "sharers:ENSEMBLE",
            "hetero": "hetero:SHARERS",
            "gcnn": "sharers:GCNN",
            "statistics": "sharers:STATISTICS",
            "majority": "majority:METHOD",
        },
        compared=("ensemble", "gcnn", "statistics", "majority"),
        graphs="sharer_graphs",
    ),
    Task(
        "users",
        of="user",
        about="a user from the whole graph",
        needs="users",
        data="users:users",
        methods={
            "ensemble": "users:METHOD",
            "hetero": "hetero:USERS",
            "gcn": "gnn:GCN_METHOD",
            "sage": "gnn:SAGE_METHOD",
            "label-propagation": "plain_users:LABEL_PROPAGATION",
            "attributes": "plain_users:ATTRIBUTES",
            "cutdown": "cutdown:METHOD",
            "majority": "majority:METHOD",
        },
        compared=("ensemble", "gcn", "sage", "cutdown", "attributes", "label-propagation", "majority"),
        graphs="user_graph",
    ),
    Task(
        "posts",
        of="post",
        about="a post from its text and its author's place in the graph",
        needs="posts",
        data="users:posts",
        methods={"ensemble": "posts:ENSEMBLE", "text": "posts:TEXT", "majority": "majority:METHOD"},
        compared=("ensemble", "text", "majority"),
        options=("encoder",),
    ),
)
TASKS = {task.name: task for task in _LISTED}


def task_named(name: str) -> Task:
    return choose("task", name, TASKS)
