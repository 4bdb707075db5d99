"""The accuracy figures of the manual, from the public datasets in FAUXWARD_DATA.

python benchmarks/accuracy.py [PART ...]

The methods' designs were chosen by looking at results on a development part of each dataset, picked by a hash. The
figure that counts is on the other test rows, and is printed as `held`; `all` is what `fauxward evaluate` would print.
"""

import sys
from dataclasses import replace

import numpy as np
import polars as pl
from common import SCRATCH, timed
from corpora import developed_on, home, loaded
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from fauxward.ml import explain
from fauxward.ml.evaluation.trial import Trial, predict
from fauxward.ml.state import TrainOptions
from fauxward.ml.tasks import TASKS
from fauxward.ml.text.encoders import encode, fit_encoder
from fauxward.ml.text.texts import Texts
from fauxward.ml.validation import metrics
from fauxward.ml.validation.splits import Fold, Split
from fauxward.workflows import pulling, trials
from fauxward.workflows.subjects import Pulled, Request


def show(title, trial, y_pred, p, development=None):
    def line(where):
        found = trial.point(y_pred, p, where)
        mask, y = trial.target.mask, trial.y[trial.rows][where]
        found["ece"] = metrics.curves(p[where][:, mask].sum(axis=1), mask[y])["ece"]
        if trial.split.by == "event":
            events, score = trial.data.table["event"].gather(trial.rows).to_numpy()[where], p[where][:, mask]
            each = [roc_auc_score(mask[y[events == one]], score[events == one]) for one in np.unique(events)]
            found["events' mean auc"] = round(np.mean(each), 3)
        return " ".join(f"{name} {value}" for name, value in found.items())

    held = f"held: {line(~development[trial.rows])} | " if development is not None else ""
    print(f"{title} | {held}all: {line(slice(None))}", flush=True)


def run(title, task, trial, method, development=None, without=None):
    seconds, (models, y_pred, p) = timed(trial.run, TASKS[task].method(method), without)
    show(
        f"{title}, {method}{f' without {without}' if without else ''} ({seconds:.0f} s)", trial, y_pred, p, development
    )
    return models


def pheme():
    request = Request("comments", loaded("pheme"))
    trial = trials.trial(home, request)
    data, development = trial.data, developed_on(trial.data.table["id"], 2)
    models = run("PHEME unseen event", "comments", trial, "ensemble", development)
    early = data.at("1h")
    answers = (predict(model, early, fold.test) for model, fold in zip(models, trial.folds, strict=True))
    show("PHEME unseen event, first hour", trial, *map(np.concatenate, zip(*answers, strict=True)), development)
    faithfulness(models[0], data, [row for row in trial.folds[0].test.tolist() if 15 <= data.sizes[row] <= 60][:20])
    without_replies(trial, models)
    for group in ("graph", "other posts"):
        run("PHEME unseen event", "comments", trial, "ensemble", development, group)
    for title, options in (
        ("without the post", TrainOptions(with_post=False)),
        ("fast encoder", TrainOptions(encoder="fast")),
    ):
        run(f"PHEME unseen event, {title}", "comments", replace(trial, options=options), "ensemble", development)
    random = replace(trial, split=Split("random"), folds=Split("random").folds(data.table, trial.y, 0))
    run("PHEME random", "comments", random, "ensemble", development)


def without_replies(trial, models):
    data, found = trial.data, []
    _, y = trials.labelled(home, Request("comments", "pheme"), data.table, "post")
    for model, fold in zip(models, trial.folds, strict=True):
        rows = np.flatnonzero(~data.has_evidence & (data.table["event"] == fold.name).to_numpy())
        found.append(roc_auc_score(y[rows], model.probabilities(data, rows)[:, 1]))
    print(f"PHEME unseen event, posts with no reply | events' mean auc {np.mean(found):.3f}")


def baselines():
    trial = trials.trial(home, Request("comments", loaded("pheme")))
    development = developed_on(trial.data.table["id"], 2)
    for method in list(TASKS["comments"].methods)[1:]:
        run("PHEME unseen event", "comments", trial, method, development)
    random = replace(trial, split=Split("random"), folds=Split("random").folds(trial.data.table, trial.y, 0))
    for method in ("fauxward", "tfidf"):
        run("PHEME random", "comments", random, method, development)


def encoders():
    texts = pulling.threads(home, loaded("pheme")).comments["text"].drop_nulls().unique().sort().shuffle(0)
    rates = {}
    for kind, count in (("accurate", 3000), ("fast", 60_000)):
        state = fit_encoder(kind, Texts(texts, home.folder("cache") / "vectors"), np.arange(2000), 0)
        encode(state, Texts(texts.head(50)))
        rates[kind] = count / timed(encode, state, Texts(texts.tail(count)))[0]
    print(f"Comments a second: {rates}, ratio {rates['fast'] / rates['accurate']:.0f}")


def faithfulness(model, data, rows):
    random, cited, chance = np.random.default_rng(0), 0, 0
    graph = model.graph(data)
    for row in rows:
        ids, why = data.contributors(row)["id"], explain.explain(model, data, row, graph)
        kept = [np.ones(len(ids), bool), ~ids.is_in([each["id"] for each in why["evidence"]]).to_numpy()]
        kept += [random.permutation(len(ids)) >= 5 for _ in range(10)]
        p = expit(explain.odds(model, data, row, sparse.csr_array(np.array(kept)), graph))
        cited, chance = cited + abs(p[1] - p[0]), chance + np.abs(p[2:] - p[0]).mean()
    print(f"Removing the five cited comments moves the score {cited / chance:.1f}x as much as five at random")


def veracity():
    trial = trials.trial(home, Request("comments", loaded("pheme9"), "veracity", ["false", "true"], group_by="story"))
    for method in ("ensemble", "tfidf"):
        run("PHEME false or true, unseen story", "comments", trial, method, developed_on(trial.data.table["story"], 2))
    trial = trials.trial(home, Request("comments", loaded("re"), split="given"))
    for method in ("ensemble", "tfidf"):
        run("RumourEval 2019, given split", "comments", trial, method)


def ced():
    trial = trials.trial(home, Request("comments", loaded("ced")))
    for method in ("ensemble", "fauxward", "tfidf"):
        run("CED latest 20%", "comments", trial, method)


def wico():
    base = trials.trial(home, Request("sharers", loaded("wico")))
    development = developed_on(base.data.table["author"], 2)
    for seed in range(2):
        trial = replace(
            base, folds=base.split.folds(base.data.table, base.y, seed, 10), options=TrainOptions(seed=seed)
        )
        for method in ("ensemble", "hetero", "gcnn", "statistics"):
            run(f"WICO authors unseen, seed {seed}", "sharers", trial, method, development)


def spreaders():
    trial = trials.trial(home, Request("users", loaded("wico"), "spreader"))
    development = developed_on(trial.split.posts["author"], 2)[trial.split.first_post]
    for method in ("ensemble", "hetero", "label-propagation", "attributes"):
        run("WICO spreaders, posts unseen", "users", trial, method, development)


def politifact():
    """The stories have no text, author or time of their own, so the dates of their shares reach no feature."""
    trial = trials.trial(home, Request("sharers", loaded("politifact"), split="random"))
    for method in ("ensemble", "hetero", "gcnn", "statistics"):
        run("PolitiFact by shares alone, random", "sharers", trial, method)


def over_seeds(title, draws, figure):
    for method in map(TASKS["users"].method, TASKS["users"].methods):
        found = [trial.point(*trial.run(method)[1:])[figure] for trial in draws]
        print(f"{title}, {method.name} | {figure} {np.mean(found):.3f} ± {np.std(found):.3f}", flush=True)


class WithoutAttributes(Pulled):
    def network(self, **options):
        network = super().network(**options)
        return replace(network, users=network.users.select("id", "node", "name"))


def few_labels(name, draws=5):
    """1,913 random labels and no attributes. The test is all other users outside the development quarter."""
    data = TASKS["users"].subjects(WithoutAttributes(home, loaded(name)))
    target, y = trials.labelled(home, Request("users", name), data.table, "user")
    tested = np.flatnonzero(~developed_on(data.table["id"], 4))
    labelled = (np.sort(np.random.default_rng(seed).permutation(len(y))[:1913]) for seed in range(draws))
    folds = (Fold("draw", train, np.setdiff1d(tested, train)) for train in labelled)
    return [Trial(data, target, y, Split("random"), [fold], TrainOptions(seed)) for seed, fold in enumerate(folds)]


def users():
    for name in ("github", "twitch"):
        over_seeds(name, few_labels(name), "mcc")
    cora = trials.trial(home, Request("users", loaded("cora")))
    over_seeds("cora", [replace(cora, options=TrainOptions(seed)) for seed in range(3)], "accuracy")
    base = trials.trial(home, Request("users", loaded("tolokers")))
    tables = (base.data.table.with_columns(split=pl.col(name)) for name in ("split", "split1", "split2"))
    over_seeds("tolokers", [replace(base, folds=base.split.folds(table, base.y, 0)) for table in tables], "auc")


def node2vec():
    """PecanPy needs an older NumPy, so uv runs it in an environment of its own."""
    import subprocess

    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import matthews_corrcoef

    (trial,) = few_labels("github", 1)
    (fold,), y, edges = trial.folds, trial.y, trial.data.graph.follows.tocoo()
    pl.DataFrame({"a": edges.row, "b": edges.col}).write_csv(
        SCRATCH / "edges.edg", separator="\t", include_header=False
    )
    pecanpy = [
        sys.executable,
        "-m",
        "uv",
        "tool",
        "run",
        "--quiet",
        "--python",
        sys.executable,
        "--with",
        "numpy<2",
        "pecanpy",
    ]
    subprocess.run([*pecanpy, "--help"], check=True, capture_output=True)

    def recipe():
        subprocess.run(
            [*pecanpy, "--input", SCRATCH / "edges.edg", "--output", SCRATCH / "out.npz"],
            check=True,
            capture_output=True,
        )
        found = np.load(SCRATCH / "out.npz")
        x = found["data"][np.argsort(found["IDs"].astype(int))]
        return LogisticRegression(max_iter=1000).fit(x[fold.train], y[fold.train]).predict(x[fold.test])

    (ours, (_, y_pred, _)), (peer, theirs) = timed(trial.run, TASKS["users"].method("ensemble")), timed(recipe)
    mcc = [round(matthews_corrcoef(y[fold.test], each), 3) for each in (y_pred, theirs)]
    print(f"github | ours {ours:.1f} s, node2vec {peer:.1f} s, {peer / ours:.0f}x; MCC {mcc[0]} against {mcc[1]}")


PARTS = {
    part.__name__: part
    for part in (pheme, baselines, encoders, veracity, ced, wico, spreaders, politifact, users, node2vec)
}

if __name__ == "__main__":
    try:
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()
    finally:
        home.db_stop()
