"""From a request to what ml needs: the subjects of a task, their labels, and the folds to test on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from fauxward import labelling, pulling
from fauxward.base import Base
from fauxward.core.classes import TASKS, usual_concern
from fauxward.core.errors import InputError, choose, unknown
from fauxward.core.progress import say
from fauxward.core.tables import PROFILE, Array, Network, positions
from fauxward.graphdb import labels
from fauxward.graphdb.load import label_columns
from fauxward.ml import early
from fauxward.ml.evaluation import Trial
from fauxward.ml.method import Choices, Subjects
from fauxward.ml.model import Target
from fauxward.ml.sharers import SharerData
from fauxward.ml.splits import Fold, Split, choose_split
from fauxward.ml.threads import ThreadData
from fauxward.ml.usergraph import UserGraph
from fauxward.ml.users import UserData

c = pl.col
FEWEST_TO_MATCH, FEWEST_OF_A_CLASS = 20, 5  # labels; with fewer, an attribute could match them all by chance
TIMELESS = "--as-of is for the task comments: follows carry no time, so the earlier graph is unknown."


@dataclass(frozen=True)
class Request:
    task: str
    dataset: str
    target: str | None = None
    classes: Sequence[str] = ()
    split: str | None = None
    group_by: str | None = None
    images_only: bool = False
    as_of: str | None = None
    choices: Choices = field(default_factory=Choices)
    always_interactions: bool = True  # see `pulling.network`; it holds for the tasks users and posts


def subjects(home: Base, request: Request, ids: Sequence[str] | None = None, *, learning: bool = False) -> Subjects:
    """With `ids`, the task `comments` pulls only those threads. For `learning`, attributes that are labels stay out."""
    choose("task", request.task, TASKS)
    dataset, vectors = request.dataset, home.folder("cache") / "vectors"
    if request.task == "comments":
        threads = pulling.threads(home, dataset, ids, images_only=request.images_only)
        data = ThreadData.of(early.as_of(threads, request.as_of) if request.as_of else threads, vectors)
        data.groups += ("post",) * request.choices.with_post
        return data
    if request.as_of:
        raise InputError(TIMELESS)
    network = pulling.network(home, dataset, always=request.always_interactions and request.task != "sharers")
    graph = UserGraph(without_labels(home, dataset, network) if learning else network)
    if request.task == "users" and not request.images_only:
        return UserData(graph)
    posts = pulling.posts(home, dataset, images_only=request.images_only)
    if request.task == "posts":
        return UserData(graph, posts, vectors)
    spreading = pulling.spreading(home, dataset, posts, graph.users)
    if request.task == "sharers":
        return SharerData(posts, spreading, graph)
    return UserData(graph).among(np.unique(spreading["user"]))


def without_labels(home: Base, dataset: str, network: Network) -> Network:
    """Drop the attributes that a load has taken as the label, and any other that is a target under another name."""
    users = network.users
    attributes = [name for name in users.columns if name not in ("id", "node", *PROFILE)]
    found = set(label_columns(home.db, dataset)) & set(attributes)
    given = labelling.current(home, dataset).filter(c.of == "user") if attributes else pl.DataFrame()
    for _, rows in given.group_by("target", "source") if attributes else ():
        counts = rows["class"].value_counts()["count"]
        if (counts >= FEWEST_OF_A_CLASS).sum() > 1 and rows.height >= FEWEST_TO_MATCH:
            known = rows.select("id", c("class").alias("#class")).join(users, on="id")
            alike = (name for name in attributes if known[name].n_unique() == len(counts))
            found |= {name for name in alike if known.n_unique([name, "#class"]) == len(counts)}
    if found:
        say(f"Not used as attributes, because they hold labels: {', '.join(sorted(found))}.")
    return replace(network, users=users.drop(found))


def labelled(home: Base, request: Request, table: pl.DataFrame, of: str) -> tuple[Target, Array]:
    """The target, and each row's class in it or -1."""
    found = labelling.current(home, request.dataset).filter(c.of == of)
    counts = Counter(found["target"])
    if not counts:
        raise InputError(
            f"The dataset {request.dataset} has no labelled {of}s. Load a table with a "
            f"label column (--map label=COLUMN), "
            "or add labels with `fauxward label` or the dashboard's queue."
        )
    name = request.target or next(
        each["target"] for each in labelling.targets(home, request.dataset) if each["of"] == of
    )
    if name not in counts:
        raise unknown(f"target of {of}s", name, sorted(counts))
    if request.target is None:
        say(f"Using the target {name}, which has the most labels.")
    found = found.filter(c.target == name)
    classes = sorted(found["class"].unique())
    for wanted in request.classes:
        if wanted.lower() not in classes:
            raise unknown(f"class of {name}", wanted, classes)
    classes = [each for each in classes if not request.classes or each in map(str.lower, request.classes)]
    concern = [each for each in labels.concerns(home.db, request.dataset).get(name, ()) if each in classes]
    if len(concern) in (0, len(classes)):
        concern = usual_concern(Counter(found.filter(c("class").is_in(classes))["class"]))[: len(classes) - 1]
    y = np.append(positions(found["class"], pl.Series(classes)), -1)[positions(table["id"], found["id"])]
    return Target(name, classes, concern), y


def trial(home: Base, request: Request, *, strict: bool = True) -> Trial:
    """Unless `strict`, too few labels to test on give a trial without folds."""
    data = subjects(home, replace(request, as_of=None), learning=True)
    if request.task == "users" and request.target in (None, "spreader"):
        found = labelling.current(home, request.dataset)
        own = found.filter(c.of == "user", c.target == (request.target or c.target))
        if own.is_empty() and "post" in found["of"]:
            return _spreaders(home, request, data)
    target, y = labelled(home, request, data.table, TASKS[request.task])
    y[~data.evidence] = -1
    _require_two_classes(y, target, data)
    split = choose_split(data.table, y, request.split, request.group_by, users=request.task == "users")
    try:
        folds = split.folds(data.table, y, request.choices.seed)
    except InputError:
        if strict or request.split:
            raise
        folds = []
    result = Trial(data, target, y, split, folds, request.choices)
    if request.as_of:
        result.tested_on = at_moment(data, request.as_of)
    return result


def at_moment(data: Subjects, moment: str) -> Subjects:
    if not isinstance(data, ThreadData):
        raise InputError(TIMELESS)
    return data.at(moment)


def _require_two_classes(y: Array, target: Target, data: Subjects) -> None:
    if len(present := np.unique(y[y >= 0])) < 2:
        left = f"only the class {target.classes[present[0]]}" if len(present) else "nothing"
        raise InputError(
            f"The target {target.name} needs labels of at least two classes to learn from. Leaving out those with "
            f"{data.lacking}, it has {left}."
        )


def _spreaders(home: Base, request: Request, data: Subjects) -> Trial:
    """A spreader wrote or shared a post of concern. The folds split the posts, and test only on users whose labelled
    posts are all held out."""
    posts = pulling.posts(home, request.dataset, images_only=request.images_only)
    judged, label = labelled(home, replace(request, target=None), posts, "post")
    say(f"Taking as spreaders the users who wrote or shared a post labelled {' or '.join(judged.concern)}.")
    rows = pulling.spreading(home, request.dataset, posts, data.table)
    post, user = (rows[name].to_numpy()[label[rows["post"]] >= 0] for name in ("post", "user"))

    def derive(some: Array) -> Array:
        inside, y = np.isin(post, some), np.full(len(data), -1)
        np.maximum.at(y, user[inside], judged.mask[label[post[inside]]].astype(int))
        return np.where(data.evidence, y, -1)

    target, y, folds = Target("spreader", ["regular", "spreader"], ["spreader"]), derive(np.flatnonzero(label >= 0)), []
    _require_two_classes(y, target, data)
    for fold in choose_split(posts, label, request.split, request.group_by, users=False).folds(
        posts, label, request.choices.seed
    ):
        known = derive(fold.train if fold.val is None else np.append(fold.train, fold.val))
        test = np.flatnonzero((known < 0) & (derive(fold.test) >= 0))
        folds += [Fold(fold.name, np.flatnonzero(known >= 0), test, y=known)] if len(test) else []
    first = np.full(len(data), -1)
    first[user[::-1]] = post[::-1]
    data.table = data.table.with_columns(post=posts["id"].gather(pl.Series(first).replace(-1, None)))
    if len({label for fold in folds for label in np.unique(y[fold.test])}) < 2:
        raise InputError(
            "Too few users have all their posts in one held-out fold: there are not two classes to test on."
        )
    return Trial(data, target, y, Split("group", "post"), folds, request.choices)
