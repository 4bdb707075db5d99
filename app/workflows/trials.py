"""From a request to what an evaluation holds fixed: the subjects, their labels, and the folds to test on."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from fauxward.base import Base
from fauxward.core.classes import usual_concern
from fauxward.core.errors import InputError, unknown
from fauxward.core.progress import say
from fauxward.core.statements import statement
from fauxward.core.tables import Array, positions
from fauxward.graphdb import labels
from fauxward.ml.data.subjects import Subjects
from fauxward.ml.evaluation.trial import Trial
from fauxward.ml.model import Target
from fauxward.ml.tasks import task_named
from fauxward.ml.validation.splits import choose_split
from fauxward.ml.validation.spreaders import SpreaderSplit, spreader_labels
from fauxward.workflows import labelling, pulling
from fauxward.workflows.subjects import Request, subjects_of

c = pl.col


def labelled(workspace: Base, request: Request, table: pl.DataFrame, of: str) -> tuple[Target, Array]:
    """The target, and each row's class in it or -1."""
    found = labelling.current(workspace, request.dataset).filter(c.of == of)
    counts = Counter(found["target"])
    if not counts:
        raise InputError(
            f"The dataset {request.dataset} has no labelled {of}s. Load a table with a "
            f"label column (--map label=COLUMN), "
            "or add labels with `fauxward label` or the dashboard's queue."
        )
    name = request.target or next(
        each["target"] for each in labelling.targets(workspace, request.dataset) if each["of"] == of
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
    concern = [each for each in labels.concerns(workspace.db, request.dataset).get(name, ()) if each in classes]
    if len(concern) in (0, len(classes)):
        concern = usual_concern(Counter(found.filter(c("class").is_in(classes))["class"]))[: len(classes) - 1]
    y = np.append(positions(found["class"], pl.Series(classes)), -1)[positions(table["id"], found["id"])]
    return Target(name, classes, concern), y


def trial(workspace: Base, request: Request, *, strict: bool = True) -> Trial:
    """Unless `strict`, too few labels to test on give a trial without folds."""
    task = task_named(request.task)
    if request.as_of:
        task.require_times()
    data = subjects_of(workspace, replace(request, as_of=None), learning=True)
    if task.of == "user" and request.target in (None, "spreader"):
        found = labelling.current(workspace, request.dataset)
        own = found.filter(c.of == "user", c.target == (request.target or c.target))
        if own.is_empty() and "post" in found["of"]:
            return _spreaders(workspace, request, data)
    target, y = labelled(workspace, request, data.table, task.of)
    if count := int((y[~data.has_evidence] >= 0).sum()):
        say(f"Labels that are left out, for {statement(data.no_evidence)['text']}: {count:,}.")
    y[~data.has_evidence] = -1
    _require_two_classes(y, target, data)
    split = choose_split(data.table, y, request.split, request.group_by, of=task.of)
    try:
        folds = split.folds(data.table, y, request.options.seed)
    except InputError:
        if strict or request.split:
            raise
        folds = []
    result = Trial(data, target, y, split, folds, request.options)
    if request.as_of:
        result.tested_on = data.at(request.as_of)
    return result


def _require_two_classes(y: Array, target: Target, data: Subjects) -> None:
    if len(present := np.unique(y[y >= 0])) < 2:
        left = f"only the class {target.classes[present[0]]}" if len(present) else "nothing"
        raise InputError(
            f"The target {target.name} needs labels of at least two classes to learn from. Leaving out those with "
            f"{statement(data.no_evidence)['text']}, it has {left}."
        )


def _spreaders(workspace: Base, request: Request, data: Subjects) -> Trial:
    """A spreader wrote or shared a post of concern. The folds split the posts, and test only on users whose labelled
    posts are all held out."""
    posts = pulling.posts(workspace, request.dataset, images_only=request.images_only)
    of_posts, label = labelled(workspace, replace(request, target=None), posts, "post")
    say(f"Taking as spreaders the users who wrote or shared a post labelled {' or '.join(of_posts.concern)}.")
    posts, label = posts.filter(label >= 0), label[label >= 0]
    post_split = choose_split(posts, label, request.split, request.group_by, of="post")
    spreading = pulling.spreading(workspace, request.dataset, posts, data.table)
    split, of_concern = SpreaderSplit.of(posts, post_split, spreading, data.has_evidence), of_posts.mask[label]
    target, y = Target("spreader", ["regular", "spreader"], ["spreader"]), spreader_labels(split.members, of_concern)
    _require_two_classes(y, target, data)
    folds = split.user_folds(post_split.folds(posts, label, request.options.seed), of_concern)
    data.table = data.table.with_columns(post=posts["id"].gather(pl.Series(split.first_post).replace(-1, None)))
    if len({label for fold in folds for label in np.unique(y[fold.test])}) < 2:
        raise InputError(
            "Too few users have all their posts in one held-out fold: there are not two classes to test on."
        )
    return Trial(data, target, y, split, folds, request.options)
