"""Matching posts to fact-checks, on CheckThat! 2022: `fact_checks.py [accuracy | speed [POSTS POSTS]]`.

The tweets are halved by their fact-check. Every constant was chosen on the tuning half.
"""

import json
import sys
import tarfile
import tempfile
import time
import zlib
from pathlib import Path

import numpy as np
import polars as pl
from common import DATA, SCRATCH, peak_memory
from sklearn.feature_extraction.text import TfidfVectorizer

from fauxward.ml.analysis.fact_checks import match
from fauxward.ml.linalg import unit
from fauxward.ml.pretrained import ENGLISH, SECOND_ENGLISH
from fauxward.ml.text.encoders import cleaned
from fauxward.ml.text.transformer import Transformer

c = pl.col
VECTORS = SCRATCH / "checkthat-vectors"
DRAWS = 3  # of the tweets that lose their fact-check
FULL_SIZE = 100_000


def checkthat():
    with tarfile.open(DATA / "checkthat.tar.xz") as archive:
        archive.extractall(SCRATCH, filter="data")
    tweets, checks = (pl.read_csv(SCRATCH / "checkthat" / f"{name}.csv") for name in ("posts", "fact-checks"))
    return tweets.with_columns(answers=c.checked_by.str.extract_all(r"\w+"), held=is_held(tweets["checked_by"])), checks


def is_held(values):
    return pl.Series([zlib.crc32(value.encode()) % 2 == 1 for value in values])


def other_posts():
    """Distinct texts of PHEME, the COVID rumours and Twitter15/16, with `source` and `reply`."""
    rows = []
    with tarfile.open(DATA / "pheme-rnr-dataset.tar.xz") as archive:
        for member in archive:
            if member.name.endswith(".json") and "/." not in member.name:
                rows.append(("PHEME", "/reactions/" in member.name, json.load(archive.extractfile(member))["text"]))
    for name in ("covid-rumours", "twitter1516"):
        with tarfile.open(DATA / f"{name}.tar.xz") as archive:
            table = pl.read_csv(archive.extractfile(f"{name}/threads.csv").read(), infer_schema=False)
        rows += [(name, parent is not None, text) for parent, text in table["parent_id", "text"].rows()]
    posts = pl.DataFrame(rows, ["source", "reply", "text"], orient="row").drop_nulls()
    return posts.unique("text", maintain_order=True).with_columns(id=pl.int_range(pl.len()).cast(pl.String))


def plain(tweets, checks):
    """The sum of the cosines by TF-IDF and by MiniLM."""
    documents, encoder = checks["title"] + " " + checks["claim"], Transformer(SECOND_ENGLISH, VECTORS)
    words = TfidfVectorizer(sublinear_tf=True).fit(documents)
    ours, theirs = (unit(encoder.encode(texts).astype(np.float32)) for texts in (tweets["text"], documents))
    scores = ours @ theirs.T + (words.transform(tweets["text"]) @ words.transform(documents).T).toarray()
    best = np.argsort(-scores, axis=1)[:, :5]
    rows, places = np.indices(best.shape).reshape(2, -1)
    found = {"post": tweets["id"].gather(rows), "fact_check": checks["id"].gather(best.ravel()), "rank": places + 1}
    return pl.DataFrame(found)


def judged(matches, tweets):
    """Only the listed fact-check is `right`: another of the same claim counts as wrong."""
    return matches.join(tweets, left_on="post", right_on="id").with_columns(right=c.answers.list.contains(c.fact_check))


def reciprocal_rank(matches, tweets):
    ranks = judged(matches, tweets).filter("right").group_by("post").agg(c.rank.min())
    return (1 / ranks["rank"]).sum() / tweets.height


def precision_and_recall(trials, tweets):
    """Over trials of (matches, fact-checks). Precision counts likely pairs, and recall tweets whose answer is there."""
    likely = right = found = answerable = 0
    for matches, checks in trials:
        pairs = judged(matches.filter("likely"), tweets)
        likely, right = likely + pairs.height, right + pairs["right"].sum()
        found += pairs.filter("right")["post"].n_unique()
        answerable += tweets.explode("answers").filter(c.answers.is_in(checks["id"].implode()))["id"].n_unique()
    return f"{right / likely:.3f} at {found / answerable:.3f}"


def accuracy():
    tweets, checks = checkthat()
    answers = tweets["answers"].explode().unique().sort()
    ours, theirs, trials = match(tweets, checks, VECTORS), plain(tweets, checks), []
    for seed in range(DRAWS):
        kept = checks.filter(~c.id.is_in(answers.sample(fraction=0.5, seed=seed).implode()))
        trials.append((match(tweets, kept, VECTORS), kept))
    print("| Tweets | Reciprocal rank, plain | Ours (target 0.96) | `likely`: precision at recall (0.90 at 0.60) |")
    print("|---|---|---|---|")
    held = tweets.filter("held")
    for name, part in (("Tuning half", tweets.filter(~c.held)), ("Held half", held), ("All", tweets)):
        ranks = " | ".join(f"{reciprocal_rank(matches, part):.3f}" for matches in (theirs, ours))
        print(f"| {name}, {part.height:,} | {ranks} | {precision_and_recall(trials, part)} |", flush=True)
    handfuls(held, checks)
    others(checks)


def handfuls(tweets, checks):
    """All the tweets against a few of their fact-checks, so that nearly every tweet has none."""
    print("\n| Fact-checks loaded | `likely`: precision at recall | Tweets with a wrong one |\n|---|---|---|")
    theirs = checks.filter(c.id.is_in(tweets["answers"].explode().implode()))
    for size, draws in ((1, 40), (5, 20), (50, 5)):
        drawn = [theirs.sample(size, seed=seed) for seed in range(draws)]
        trials = [(match(tweets, some, VECTORS), some) for some in drawn]
        wrong = np.mean([judged(found, tweets).filter("likely", ~c.right)["post"].n_unique() for found, _ in trials])
        print(f"| {size} | {precision_and_recall(trials, tweets)} | {wrong / tweets.height:.2%} |", flush=True)


def others(checks):
    """Some of these posts were truly checked, so their likely matches are written out to be read."""
    posts = other_posts().pipe(lambda posts: posts.filter(is_held(posts["text"])))
    posts = pl.concat(
        [posts.filter(~c.reply), posts.filter("reply").sample(2000, seed=0).with_columns(source=pl.lit("Replies"))]
    )
    likely = match(posts, checks, VECTORS, nearest=1).filter("likely").join(posts, left_on="post", right_on="id")
    print("\n| Other posts | With a likely fact-check |\n|---|---|")
    for source, count in posts["source"].value_counts().sort("source").rows():
        print(f"| {source}, {count:,} | {(likely['source'] == source).sum() / count:.1%} |")
    pairs = likely.join(checks, left_on="fact_check", right_on="id")["source", "likeness", "text", "claim"]
    pairs.write_csv(path := SCRATCH / "likely-fact-checks.csv")
    print(f"\nThose matches are in {path}.")


def cpu_seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def speed(smaller=5000, larger=20_000):
    """From an empty cache, at two sizes, through which a line is drawn to FULL_SIZE."""
    checks, posts = checkthat()[1], other_posts().sample(smaller + larger, seed=0, shuffle=True)
    two_languages = pl.DataFrame({"id": ["en", "es"], "text": ["The bridge is closed", "El puente está cerrado hoy"]})
    print("| Posts | Encoding them | Matching them next | Peak memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=SCRATCH) as name:
        folder, times = Path(name), []
        once = cpu_seconds(match, two_languages, checks, folder)
        for some in (posts.head(smaller), posts.tail(larger)):
            encoding = cpu_seconds(Transformer(ENGLISH, folder).encode, cleaned(some["text"]))
            with peak_memory() as peaks:
                matching = cpu_seconds(match, some, checks, folder)
            times.append((encoding, matching))
            print(f"| {some.height:,} | {encoding:.0f} s | {matching:.0f} s | {peaks['python']:.1f} GB |", flush=True)
        again = cpu_seconds(match, some, checks, folder)
    encoding, matching = np.array([FULL_SIZE, 1]) @ np.polyfit([smaller, larger], times, 1)
    print(f"| {FULL_SIZE:,}, scaled up | {encoding:.0f} s | {matching:.0f} s | |")
    print(f"\nEncoding the fact-checks, once: {once:.0f} s. Matching the {larger:,} again: {again:.0f} s.")
    print("\n| Already encoded | Matching, in times the encoding of the posts (target 2 at most) |\n|---|---|")
    for ready, seconds in (
        ("Posts, by `analyse`, and fact-checks", matching),
        ("Posts", matching + once),
        ("Fact-checks", matching + encoding),
        ("Nothing", matching + encoding + once),
    ):
        print(f"| {ready} | {seconds / encoding:.2f} |")


if __name__ == "__main__":
    part, *sizes = sys.argv[1:] or ["all"]
    if part != "speed":
        accuracy()
    if part != "accuracy":
        speed(*map(int, sizes))
