"""Train the starters that come with Fauxward, in a few minutes. Run it after `train_stance.py`.

python benchmarks/train_starters.py

They learn only from sets whose terms allow it, and keep no text, word or id. Each card has the figures of events or
sets that were left out. Once a version is released, raise VERSION, so that stored scores are renewed.
"""

import shutil
import tempfile
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl
from corpora import VECTORS, developed_on, home, labelled_threads
from sklearn.metrics import roc_auc_score

from fauxward.core.tables import Threads, positions
from fauxward.ml.data.threads import ThreadData
from fauxward.ml.evaluation import report
from fauxward.ml.evaluation.trial import Trial
from fauxward.ml.linalg import unit
from fauxward.ml.methods import majority, starters
from fauxward.ml.model import RUMOURS, Model, Target
from fauxward.ml.state import TrainOptions
from fauxward.ml.store import ModelStore
from fauxward.ml.validation.splits import Fold, Split
from fauxward.workflows.subjects import Request

c = pl.col
FOLDER = Path(__file__).parents[1] / "ml" / "shipped"
VERACITY = Target("veracity", ["false", "true"], ["false"])
VERSION = "1"
BY_EVENT = Split("group", "event")


def trial_of(threads, target, split=BY_EVENT):
    data = ThreadData.of(threads, VECTORS)
    y = np.where(data.has_evidence, positions(data.table["class"], pl.Series(target.classes)), -1)
    return Trial(data, target, y, split, split.folds(data.table, y, 0), TrainOptions(encoder="accurate"))


def fitted(method, trial):
    rows = np.flatnonzero(trial.y >= 0)
    return Model.fit(method, trial.data, trial.target, trial.y, Fold("all", rows, rows[:0]), trial.split, trial.options)


def joined(*parts):
    """One set of threads from several."""
    posts = np.cumsum([0, *(each.posts.height for each in parts)])
    comments = np.cumsum([0, *(each.comments.height for each in parts)])
    moved = (
        each.comments.with_columns(c.post + first, parent=pl.when(c.parent >= 0).then(c.parent + start).otherwise(-1))
        for each, first, start in zip(parts, posts, comments, strict=False)
    )
    return Threads(pl.concat(each.posts for each in parts), pl.concat(moved))


def auc(model, threads, concern, others, *, held_half=False):
    data = ThreadData.of(threads, VECTORS)
    rows = data.table["class"].is_in([concern, *others]).fill_null(False).to_numpy()
    rows = np.flatnonzero(rows & ~developed_on(data.table["id"], 2) if held_half else rows)
    p = model.probabilities(data, rows)[:, model.target.mask]
    return f"{roc_auc_score(data.table['class'].gather(rows) == concern, p):.2f} ({len(rows)} threads)"


def save(model, trial, dataset, about):
    name, target = model.method.name, trial.target
    card = {
        "task": "comments",
        "of": "post",
        "method": name,
        "depends_on": model.depends_on,
        "dataset": dataset,
        "target": target.name,
        "classes": target.classes,
        "concern": target.concern,
        "threshold": model.state["threshold"],
        "encoder": model.state["blocks"]["encoder"]["name"],
        "labels": int((trial.y >= 0).sum()),
        "trained_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "fauxward": version("fauxward"),
        "request": asdict(Request("comments", dataset, options=trial.options)),
        "typical_words": {},
        "unreliable": None,
        "evaluation": report.evaluate(trial, [model.method, majority.BY_THREAD]),
        "about": about,
    }
    with tempfile.TemporaryDirectory() as scratch:
        store = ModelStore(Path(scratch, "models"))
        store.save("new", card, model.state | {"trained_on": pl.Series(dtype=pl.String)})
        shutil.copytree(store.folder / "new" / "1", FOLDER / name / VERSION, dirs_exist_ok=True)
    (FOLDER / name / "current").write_text(VERSION)
    print(name, about, {key: card["evaluation"]["methods"][name][key] for key in ("auc", "macro_f1")}, flush=True)


def breaking_news(model, data, rows):
    """The mean direction of the events that the rows are of."""
    vectors, events = (
        model.evidence(data)["vector"][rows].astype(np.float32),
        data.table["event"].gather(rows).to_numpy(),
    )
    return unit(np.mean([vectors[events == event].mean(axis=0) for event in np.unique(events)], axis=0)[None])[0]


def rumour(twitter):
    trial = trial_of(labelled_threads("pheme", "rumour"), RUMOURS)
    model = fitted(starters.RUMOUR, trial)
    model.state["breaking_news"] = breaking_news(model, trial.data, np.flatnonzero(trial.y >= 0))
    about = {
        "learnt_from": "Rumours and other tweets of four breaking stories of 2014 and 2015, labelled by journalists "
        "(PHEME: Zubiaga, Liakata and Procter 2016).",
        "tested": "Its evaluation is of each of those stories, left out in turn. On Twitter15/16, false against all "
        f"else, its AUC is {auc(model, twitter, 'false', ['true', 'unverified', 'non-rumour'], held_half=True)}.",
        "fails": "It knows an unverified news report, which may well prove true. It says little of anything but one "
        "breaking story in English, and marks other posts as out of its depth. Its scores for PHEME itself flatter it.",
    }
    save(model, trial, "PHEME", about)


def false(twitter):
    """PHEME's rumours are left out: within one breaking story, the true ones are denied as often as the false."""
    pheme, rumoureval = labelled_threads("pheme9", "veracity"), labelled_threads("re", "veracity")
    is_test = (rumoureval.posts["split"] == "test").to_numpy()
    others = rumoureval.select(~is_test & ~rumoureval.posts["id"].is_in(pheme.posts["id"].implode()).to_numpy())
    trial = trial_of(joined(others, labelled_threads("covid", "label")), VERACITY, Split("random"))
    model = fitted(starters.FALSE, trial)
    about = {
        "learnt_from": "The stances and wording of the replies to false and true rumours about COVID (Cheng "
        "et al. 2021), and to those of RumourEval 2019 (Gorrell et al. 2019) that are neither PHEME's nor for test.",
        "tested": "Its evaluation is on random folds of those. On sets that it never saw, false against true, its AUC "
        f"is {auc(model, twitter, 'false', ['true'], held_half=True)} on Twitter15/16, "
        f"{auc(model, rumoureval.select(is_test), 'false', ['true'])} on RumourEval's test part, and "
        f"{auc(model, pheme, 'false', ['true'])} on PHEME.",
        "fails": "It hears only what repliers say, in English. A falsehood that nobody challenges scores low, and a "
        "true post that a crowd calls fake scores high, as does a debunk of what is false. Within one breaking "
        "story it is no better than chance.",
    }
    save(model, trial, "COVID rumours and RumourEval", about)


if __name__ == "__main__":
    try:
        twitter = labelled_threads("tw", "label")
        rumour(twitter)
        false(twitter)
    finally:
        home.db_stop()
