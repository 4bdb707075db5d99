"""The manual's figures for what needs no labels, or few, from the public datasets in FAUXWARD_DATA.

python benchmarks/first_hour.py [stances] [claims] [priority] [few_labels] [timing] [scale]

As in `accuracy.py`, `held` is the half that no design was chosen on. A starter is trained anew without the event that
it is tested on. The figures that a brief quotes are written to `ml/shipped/tested.json`.
"""

import json
import sys
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import polars as pl
from common import SCRATCH, peak_memory, timed, workspace
from corpora import VECTORS, analysed, developed_on, home, labelled_threads, loaded, with_stances
from safetensors.numpy import load_file
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score
from train_stance import predicted
from train_starters import BY_EVENT, FOLDER, breaking_news, trial_of

from fauxward.core.classes import STANCES
from fauxward.core.text import copies
from fauxward.ml import shipped
from fauxward.ml.analysis import doubts
from fauxward.ml.analysis.claims import assign, likeness_of
from fauxward.ml.analysis.priority import review_priority
from fauxward.ml.data.threads import ThreadData
from fauxward.ml.features import stance
from fauxward.ml.features.likeness import Likeness
from fauxward.ml.linalg import unit
from fauxward.ml.methods import comments, starters, tfidf
from fauxward.ml.model import RUMOURS, Model
from fauxward.ml.state import TrainOptions
from fauxward.ml.validation.splits import Fold, Split
from fauxward.workflows import findings, pulling, review

c = pl.col


def record(**figures):
    path = FOLDER / shipped.TESTED.name
    path.write_text(json.dumps(json.loads(path.read_text()) | figures, indent=1) + "\n")


def by_stance(title, y, guessed):
    found = np.round(precision_recall_fscore_support(y, guessed, labels=range(len(STANCES)), zero_division=0)[:3], 3)
    print(
        f"{title}, {len(y)} replies | macro-F1 {found[2].mean():.3f}",
        dict(zip(STANCES, found[2].tolist(), strict=True)),
    )
    return {name: {"precision": found[0, at], "recall": found[1, at]} for at, name in enumerate(STANCES)}


def stances():
    """A reply that the model does not read counts as a comment."""
    for name in ("re", "dast"):
        threads, y = with_stances(name)
        is_test = threads.posts["split"].fill_null("test").gather(threads.comments["post"]) == "test"
        rows, p = (y >= 0) & is_test.to_numpy(), stance.probabilities(threads, VECTORS)
        found = by_stance(name, y[rows], np.where(np.isnan(p[:, 0]), stance.COMMENT, p.argmax(axis=1))[rows])
        print(f"  it reads {(~np.isnan(p[rows, 0])).mean():.1%} of them")
        unread = threads.comments.with_columns(stance=pl.lit(None, pl.String), stance_probability=None)
        listed = doubts.of_replies(replace(threads, comments=unread))["disputes", "doubts"].to_numpy()
        by_stance("  word lists", y[rows], np.select(listed.T, [stance.DENY, stance.QUERY], stance.COMMENT)[rows])
        if name == "re":
            record(stance=found)
        else:
            forced = predicted(load_file(shipped.STANCE / "head.safetensors"), threads).argmax(axis=1)
            by_stance("  if made to guess", y[rows], forced[rows])


def b_cubed(posts, found):
    """Each event's precision, recall and F1 over the posts that have a story, averaged; held, and all."""
    both = pl.len().over("event", "story", found)
    posts = posts.drop_nulls("story").with_columns(
        p=both / pl.len().over("event", found), r=both / pl.len().over("event", "story")
    )
    return [
        some.group_by("event").agg(c("p", "r").mean()).select("p", "r", f=2 * c.p * c.r / (c.p + c.r)).mean().row(0)
        for some in (posts.filter(~developed_on(posts["story"], 2)), posts)
    ]


def claims():
    stories = pulling.posts(home, loaded("pheme9"))["id", "story"]
    events = pulling.posts(home, loaded("pheme"))["event"].unique().to_list()
    for name, title in (("pheme", "all posts"), ("pheme9", "rumours alone")):
        posts = home.overview(analysed(name)).drop("story").join(stories, "id", "left").filter(c.event.is_in(events))
        posts = posts.with_columns(near_copies=copies(posts["text"]))
        for found in ("claim", "near_copies"):
            held, every = np.round(b_cubed(posts, found), 3)
            print(f"PHEME, {title}, {found} | precision, recall and F1 held: {held} | all: {every}")
            if (name, found) == ("pheme", "claim"):
                record(claims={"precision": held[0], "recall": held[1]})
    in_ten_loads()


def in_ten_loads():
    """The same as `claims`, when each event's posts arrive a tenth at a time."""
    stories = pulling.posts(home, loaded("pheme9"))["id", "story"]
    posts = pulling.posts(home, loaded("pheme")).drop("story").join(stories, "id", "left", maintain_order="left")
    load = (
        posts.select((c.created_at.rank("ordinal") * 10 - 1).over("event") // pl.len().over("event"))
        .to_series()
        .to_numpy()
    )
    claim = np.full(posts.height, -1)
    for number in range(10):
        claim[load <= number] = assign(likeness_of(posts.filter(load <= number), VECTORS), claim[load <= number])
    print(
        "PHEME, all posts, in ten loads | held, and all:",
        np.round(b_cubed(posts.with_columns(claim=claim), "claim"), 3),
    )


def left_out():
    """For each PHEME event: its threads, and starter-rumour as trained without it."""
    threads = labelled_threads("pheme", "rumour")
    trial = trial_of(threads, RUMOURS)
    for fold in trial.folds:
        rumour = Model.fit(starters.RUMOUR, trial.data, RUMOURS, trial.y, fold, BY_EVENT, trial.options)
        rumour.state["breaking_news"] = breaking_news(rumour, trial.data, fold.train)
        yield fold.name, threads.select((threads.posts["event"] == fold.name).to_numpy()), rumour


def aucs(posts, concern, column):
    """Held, and all."""
    held = posts.filter(~developed_on(posts["id"], 2))
    return np.round([roc_auc_score(each["class"] == concern, each[column].fill_null(0.5)) for each in (held, posts)], 3)


def evidence_of(name, target):
    copy = analysed(name)
    return findings.evidence(home, copy).join(home.labels(copy).filter(target=target)["id", "class"], "id")


def unseen_events():
    """The stance model has learnt from RumourEval's threads of these events, so those are not counted."""
    evidence, learnt = evidence_of("pheme", "rumour"), pulling.posts(home, loaded("re"))["id"].implode()
    for _, threads, rumour in left_out():
        data = ThreadData.of(threads, VECTORS)
        scores = rumour.scores(data).select("id", starter_rumour="concern", in_depth=c.caveat.is_null())
        yield evidence.drop(scores.columns[1:]).join(scores, "id"), ~c.id.is_in(learnt)


def priority():
    events = [review_priority(evidence).filter(counted) for evidence, counted in unseen_events()]
    for column in ("priority", "starter_rumour", "doubt", "reach"):
        each = [aucs(posts, "rumour", column) for posts in events]
        print(
            f"PHEME, unseen events, {column} | held and all: {np.mean(each, axis=0).round(3)}", [one[0] for one in each]
        )
    twitter = review_priority(evidence_of("tw", "label"))
    for column in ("priority", "starter_false", "starter_rumour", "reach"):
        against_true = aucs(twitter.filter(c("class").is_in(["false", "true"])), "false", column)
        print(
            f"Twitter15/16, {column} | false against all {aucs(twitter, 'false', column)}, against true {against_true}"
        )
    weibo = review_priority(evidence_of("ced", "rumour"))
    print(f"CED | priority {aucs(weibo, 'rumour', 'priority')}, reach {aucs(weibo, 'rumour', 'reach')}")
    rumours = np.mean([aucs(posts, "rumour", "priority")[0] for posts in events]).round(3)
    record(priority={"rumours": rumours, "false": aucs(twitter, "false", "priority")[0]})


def with_few(data, y, rows, method=comments.METHOD):
    model = Model.fit(method, data, RUMOURS, y, Fold("", rows, rows[:0]), Split("random"), TrainOptions())
    return model, model.probabilities(data, np.arange(len(data)))[:, 1]


def picked_by_the_queue(data, y, pool, starter):
    """Two rounds of 20, each the top of `queue --order uncertainty`: first by the starter, then by the model."""
    rows, model, p = pool[:0], starter, starter.probabilities(data, np.arange(len(data)))[:, 1]
    for _ in range(2):
        posts = data.table.select("claim").with_row_index("row").with_columns(label=pl.when(c.row.is_in(rows)).then(1))
        posts = review.teaching_order(posts, pl.Series(np.abs(p - model.state["threshold"])))
        offered = posts.filter(c.label.is_null(), c.row.is_in(pool)).unique("claim", keep="first", maintain_order=True)
        rows = np.append(rows, offered["row"].head(20))
        if len(set(y[rows])) > 1:
            model, p = with_few(data, y, rows)
    return p


def few_labels(draws=5):
    """Labels come from one half of an event's threads, and the figures are of the other. `swapped` gives the first."""
    members = pulling.claims(home, analysed("pheme"))["id", "claim"]
    found, swapped = [], "swapped" in sys.argv
    for event, threads, starter in left_out():
        posts = threads.posts.join(members, "id", "left", maintain_order="left")
        data = ThreadData.of(replace(threads, posts=posts), VECTORS)
        y, in_pool = (posts["class"] == "rumour").to_numpy().astype(int), developed_on(posts["id"], 2) != swapped
        pool, tested = (np.flatnonzero(half & data.has_evidence) for half in (in_pool, ~in_pool))
        for seed in range(draws):
            order = np.random.default_rng(seed).permutation(pool)
            with patch.object(shipped, "state", lambda _, starter=starter: starter.state):
                scores = {
                    "starter alone": starter.probabilities(data, np.arange(len(data)))[:, 1],
                    "40 at random": with_few(data, y, order[:40])[1],
                    "40 from the queue": picked_by_the_queue(data, y, order[: len(order) * 3 // 4], starter),
                }
            scores["with no starter"] = with_few(data, y, order[:40], replace(comments.METHOD, starter=None))[1]
            scores["TF-IDF of the post"] = with_few(data, y, order[:40], replace(tfidf.METHOD, learners=(tfidf.POST,)))[
                1
            ]
            found.append({"event": event, **{name: roc_auc_score(y[tested], p[tested]) for name, p in scores.items()}})
    by_event = pl.DataFrame(found).group_by("event", maintain_order=True).mean()
    print(by_event, by_event.mean())


def timing():
    """500 threads with 10,000 replies, in a new workspace; then a hundredth more three times, in the same process."""
    threads = labelled_threads("pheme", "rumour")
    posts = threads.posts.with_row_index("post").filter(c.event == "sydneysiege").sample(515, seed=0)
    replies = threads.comments.with_columns(parent_id=pl.when(c.parent >= 0).then(c.id.gather(c.parent.clip(0))))
    replies = replies.join(posts.select(c.post.cast(pl.Int64), thread="id"), "post").filter(~c.placeholder)
    columns = "id", "author", "created_at", "text", "likes"
    table = pl.concat(
        [
            posts.select(*columns, thread_id="id"),
            replies.select(*columns, pl.coalesce("parent_id", "thread"), thread_id="thread"),
        ],
        how="diagonal",
    )
    loads = [table.filter(c.thread_id.is_in(ids.tolist())) for ids in np.split(posts["id"].to_numpy(), [500, 505, 510])]
    with workspace() as own:
        seconds = []
        for number, part in enumerate(loads):
            part.write_csv(path := SCRATCH / f"part-{number}.csv")
            own.ingest(path, "event")
            seconds.append(timed(own.analyse, "event")[0])
        print(f"analyse, {own.stats('event')['comments']:,} replies | first, then each 1%: {np.round(seconds, 2)} s")


def generated_posts(count):
    """Ten to a story, with generated vectors, so that the encoder is left out."""
    random = np.random.default_rng(0)
    story, subjects = random.integers(count // 10, size=count), random.standard_normal((200, 384), np.float32)
    stories = subjects[np.arange(count // 10) % 200] / 2 + random.standard_normal((count // 10, 384), np.float32)
    noisy = (
        stories[some] + random.standard_normal((len(some), 384), np.float32) for some in np.array_split(story, 100)
    )
    posts = pl.DataFrame({"story": story, "own": random.integers(10**5, size=count)}).with_columns(
        text=pl.format("a{} b{} c{}", c.story % 9973, c.story % 9967, "own"),
        created_at=pl.from_epoch(c.story * 60 + c.own % 3600),
        event=pl.lit("all"),
        time_estimated=False,
        links=pl.lit(None, pl.List(pl.String)),
    )
    return posts, np.vstack([unit(each).astype(np.float16) for each in noisy])


def scale():
    for count in (100_000, 1_000_000):
        with peak_memory() as peak:
            seconds, likeness = timed(Likeness.of, *generated_posts(count))
            more, found = timed(assign, likeness, np.full(count, -1))
        print(
            f"{count:,} generated posts | {seconds + more:.0f} s, {peak['python']:.1f} GB, {len(set(found)):,} claims"
        )


PARTS = {part.__name__: part for part in (stances, claims, priority, few_labels, timing, scale)}

if __name__ == "__main__":
    try:
        for name in [each for each in sys.argv[1:] if each != "swapped"] or PARTS:
            PARTS[name]()
    finally:
        home.db_stop()
