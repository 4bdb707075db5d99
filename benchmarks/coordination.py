"""Coordination: generated campaigns in real sharing logs, speed against coordination-network-toolkit, and size.

    python benchmarks/coordination.py [campaigns] [fans] [real] [threads] [pairs] [words] [size]

The logs have no labels, so every figure of recall and precision is of generated campaigns. The design was chosen on the
Russian log with seeds below 100. Times are CPU time. The toolkit is installed in an environment of its own.
"""

import os
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from common import DATA, SCRATCH, peak_memory, row

from fauxward.core.tables import EXACT_TIME, TIME
from fauxward.ingest.load import read
from fauxward.ingest.options import Options
from fauxward.ingest.rejects import Rejects
from fauxward.ingest.sink import Sink
from fauxward.ml.coordination.acts import ACT, acts_of
from fauxward.ml.coordination.groups import find
from fauxward.ml.coordination.log import Log
from fauxward.ml.coordination.pairs import close_pairs

LOGS, SEEDS = ("Russian", "German"), range(100, 103)
NO_SHARES = pl.DataFrame(schema={"user": pl.String, "post": pl.String, "at": TIME})
NO_ITEMS = pl.DataFrame(schema={"at": TIME} | dict.fromkeys(("id", "author", "text", "links", "pictures"), pl.Null))
PEER = """
import gc, multiprocessing, os, sys, time
from coordination_network_toolkit import compute_networks as networks, preprocess

def used():
    return sum(os.times()[:4])

if __name__ == "__main__":
    table, database, network, window = sys.argv[1:]
    start = used()
    preprocess.preprocess_csv_files(database, [table])
    loaded = used()
    compute = networks.compute_co_retweet_parallel if network == "co_retweet" else networks.compute_co_similar_tweet
    compute(database, int(window), n_threads=1)
    gc.collect()
    while multiprocessing.active_children():  # a child's time counts once it has ended
        time.sleep(0.1)
    print(loaded - start, used() - loaded)
"""
c = pl.col


def as_acts(user, thing, seconds, kind="share"):
    rows = pl.DataFrame({"user": user, "thing": thing, "at": (np.floor(seconds) * 1000).astype(np.int64)})
    return rows.with_columns(kind=pl.lit(kind), item="thing", at=c.at.cast(TIME)).select(ACT.names()).cast(ACT)


def seconds(acts):
    return acts["at"].dt.epoch("s").to_numpy()


def real_log(name):
    if not (SCRATCH / "coortweet").exists():
        with tarfile.open(DATA / "coortweet.tar.xz") as archive:
            archive.extractall(SCRATCH, filter="data")
    if name == "Russian":
        rows = pl.read_csv(SCRATCH / "coortweet" / "russian_coord_tweets.csv")
        return as_acts(rows["account_id"], rows["object_id"], rows["timestamp_share"].to_numpy())
    rows, parts = pl.read_csv(SCRATCH / "coortweet" / "german_elections.csv", infer_schema=False), []
    for kind, column in {"link": "url_id", "hashtags": "hashtag_id", "picture": "phash_id"}.items():
        some = rows.drop_nulls(column)
        acts = as_acts(some["account_id"], kind + some[column], some["timestamp"].cast(float).to_numpy(), kind)
        parts.append(acts.with_columns(item=some["post_id"]))
    return pl.concat(parts).unique(maintain_order=True)


def dealt(acts, random):
    """The same acts by accounts dealt at random, which leaves no coordination. An item's acts stay together."""
    items = acts.select("user", "item", "at").unique(maintain_order=True)
    items = items.with_columns(new=items["user"].gather(random.permutation(items.height)))
    return acts.join(items, ["user", "item", "at"], maintain_order="left").with_columns(user="new").drop("new")


def planted(acts, random, *, active, own_things, campaigns=6):
    """The log with campaigns, and their members: new accounts, or `active` ones with ten or more other acts.

    A campaign shares posts of its own, or joins in on the log's things while others are acting on them.
    """
    busy = acts["user"].value_counts().filter(c("count") >= 10)["user"].sort().to_numpy()
    free, parts, times = list(random.permutation(busy)), [], seconds(acts)
    for campaign in range(campaigns):
        size, spread = random.integers(5, 61), np.exp(random.uniform(np.log(20), np.log(600)))
        members = np.array([free.pop() if active else f"new{campaign}-{n}" for n in range(size)])
        for act, other in enumerate(random.integers(0, acts.height, random.integers(5, 11)).tolist()):
            present = members[random.random(size) < 0.8]
            thing, kind = (f"own{campaign}-{act}", "share") if own_things else acts.select("thing", "kind").row(other)
            at = times[other] + random.uniform(0, spread, len(present))
            parts.append(as_acts(present, [thing] * len(present), at, kind))
    return pl.concat([acts, *parts]), set(pl.concat(parts)["user"])


def named(acts):
    return set(find(acts).members["user"])


def with_fans(acts, random, fans, turnout, delay):
    """The log with the fans of an account, who each share some of its 40 posts in their own time, and those fans."""
    users, parts = np.array([f"fan{n}" for n in range(fans)]), []
    for post, posted in enumerate(random.choice(seconds(acts), 40)):
        present = users[random.random(fans) < turnout]
        parts.append(as_acts(present, [f"star{post}"] * len(present), posted + delay(len(present))))
    return pl.concat([acts, *parts]), set(users)


def cpu_timed(work, *arguments):
    start = sum(os.times()[:2])
    result = work(*arguments)
    return sum(os.times()[:2]) - start, result


def generated_shares(count, random):
    """A month of shares, with heavy tails of activity and popularity, at a median of half an hour after the post."""
    posts, users = count // 10, count // 5
    popularity = random.lognormal(0, 1.5, posts)
    post = random.choice(posts, count, p=popularity / popularity.sum())
    at = 1.7e9 + random.uniform(0, 30 * 86400, posts)[post] + random.lognormal(np.log(1800), 1.5, count)
    user = (users * random.random(count) ** 2).astype(int)
    return as_acts("u" + pl.Series(user).cast(pl.String), "p" + pl.Series(post).cast(pl.String), at)


def real_items(name):
    SCRATCH.mkdir(parents=True, exist_ok=True)
    if not (kept := SCRATCH / f"{name}-items.parquet").exists():
        with closing(Rejects(SCRATCH / "rejects")) as rejects:
            items = read([DATA / f"{name}.tar.xz"], Sink(Options(), rejects))[0].items.filter("record")
        items = items.with_columns(c.time_estimated.fill_null(False)).unique("id", keep="first", maintain_order=True)
        items.select("id", "author", "text", "links", "is_post", at=EXACT_TIME, pictures=None).write_parquet(kept)
    return pl.read_parquet(kept)


def toolkit(messages, network, window):
    """Its seconds to load and to compute, and its pairs. `messages` has `user`, `thing`, `text` and `at`."""
    python = SCRATCH / "peer" / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not python.parent.exists():
        subprocess.run([sys.executable, "-m", "uv", "venv", SCRATCH / "peer"], check=True)
        install = ["pip", "install", "--python", python, "coordination-network-toolkit==1.5.2"]
        subprocess.run([sys.executable, "-m", "uv", *install], check=True)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        script, table, database = (Path(folder, name) for name in ("peer.py", "messages.csv", "messages.db"))
        script.write_text(PEER)
        columns = {"name": "user", "repost": "thing", "reply": None, "text": "text", "at": c.at.dt.epoch("s")}
        messages.with_row_index().select("index", "user", **columns, urls=None).write_csv(table)
        said = subprocess.check_output([python, script, table, database, network, str(window)], text=True)
        with closing(sqlite3.connect(database)) as db:
            rows = db.execute(f"select user_1, user_2, weight from {network}_network where user_1 < user_2").fetchall()
    loading, computing = map(float, said.splitlines()[-1].split())
    return loading, computing, pl.DataFrame(rows, ["one", "other", "weight"], orient="row")


def our_pairs(acts, window):
    log = Log.of(acts)
    first, second = map(np.concatenate, zip(*close_pairs(log, window), strict=True))
    kept = np.unique(log.user[first].astype(np.int64) << 32 | log.user[second], return_index=True)[1]
    return pl.DataFrame({"one": acts["user"][log.row[first[kept]]], "other": acts["user"][log.row[second[kept]]]})


def in_common(ours, theirs):
    ours = ours.select(one=pl.min_horizontal("one", "other"), other=pl.max_horizontal("one", "other"))
    return theirs.join(ours, ["one", "other"], "semi").height


def campaigns():
    print("| Log | Members | Things | Planted | Recall | Precision |")
    for name in LOGS:
        acts = real_log(name)
        for active, own_things in product((False, True), (True, False)):
            counts = np.zeros(3)
            for random in map(np.random.default_rng, SEEDS):
                mixed, members = planted(
                    dealt(acts, random), random, active=active, own_things=own_things, campaigns=10
                )
                found = named(mixed)
                counts += len(found & members), len(members), len(found)
            how = f"{'active' if active else 'new'} | {'their own' if own_things else 'of the log'}"
            print(f"| {name} | {how} | {counts[1]:.0f} | {counts[0] / counts[1]:.3f} | {counts[0] / counts[2]:.3f} |")
        found = [len(named(dealt(acts, np.random.default_rng(seed)))) for seed in SEEDS]
        print(f"{name}, nothing planted: {found} named of {acts['user'].n_unique()}", flush=True)


def fans():
    random = np.random.default_rng(SEEDS[0])
    acts = dealt(real_log("Russian"), random)
    delays = {
        "exponential, mean 3 min": lambda count: random.exponential(180, count),
        "exponential, mean 10 min": lambda count: random.exponential(600, count),
        "log-normal, median 5 min": lambda count: random.lognormal(np.log(300), 1.5, count),
        "log-normal, median 30 min": lambda count: random.lognormal(np.log(1800), 1.5, count),
    }
    print("| Generated fans | Share of the posts | Delay | Named |")
    for (count, turnout), (name, delay) in product([(300, 0.1), (300, 0.3), (30, 0.6), (30, 0.9)], delays.items()):
        mixed, users = with_fans(acts, random, count, turnout, delay)
        print(f"| {count} | {turnout} | {name} | {len(named(mixed) & users)} |", flush=True)


def real():
    for name in LOGS:
        acts = real_log(name)
        took, found = cpu_timed(find, acts)
        ours, theirs = set(found.members["user"]), toolkit(acts.with_columns(text=None), "co_retweet", 60)[2]
        print(f"{name}: {found.groups.height} groups of {len(ours)} accounts, in {took:.1f} s", found.groups.head(5))
        for weight in 1, 2, 5, 10:
            some = theirs.filter(c.weight >= weight)
            users = {*some["one"], *some["other"]}
            print(f"  toolkit, a minute, {weight} or more times: {len(users)} accounts, {len(users & ours)} ours too")


def threads():
    for name in "pheme-rnr-dataset", "CED_Dataset":
        items = real_items(name)
        took, found = cpu_timed(lambda items: find(acts_of(NO_SHARES, items)), items)
        counts = f"{found.groups.height} groups, {found.members.height} of {items['author'].n_unique()} accounts"
        print(f"{name}: {items.height} items, {counts}, in {took:.1f} s", flush=True)


def pairs():
    acts = generated_shares(1_000_000, np.random.default_rng(0))
    took, ours = cpu_timed(our_pairs, acts, 60)
    loading, computing, theirs = toolkit(acts.with_columns(text=None), "co_retweet", 60)
    print(f"{ours.height} pairs; the toolkit has {theirs.height}; {in_common(ours, theirs)} in common")
    row("Pairs within a minute, a million generated shares", took, computing, 30)
    row("The same, with the toolkit's loading", took, loading + computing, 30)


def words():
    """Few real tweets are copies at a size that the toolkit finishes, so generated near copies are added."""
    random, items = np.random.default_rng(0), real_items("pheme-rnr-dataset").drop_nulls(["author", "at", "text"])
    items = items.filter(c.text.str.replace_all(r"@\S*", "").str.contains(r"\S"))  # the toolkit fails on bare mentions
    items = items.filter(c.at.dt.date() == c.at.dt.date().mode().min()).sort("at", "id").head(3000)
    copied = items.sample(1000, seed=0).with_columns(
        id="copy" + c.id,
        author="copier" + c.id,
        text="@someone " + c.text + " " + pl.Series(random.choice(["wow", "sad", "look", "!"], 1000)),
        at=c.at + pl.duration(seconds=pl.Series(random.integers(1, 3000, 1000)), time_unit="ms"),
    )
    items = pl.concat([items, copied])
    took, ours = cpu_timed(lambda: our_pairs(acts_of(NO_SHARES, items).filter(kind="words"), 3600))
    _, computing, theirs = toolkit(items.select("text", "at", user="author", thing=None), "co_similar_tweet", 3600)
    row(f"Nearly the same words within an hour, {items.height} tweets", took, computing, 30)
    print(f"{in_common(ours, theirs)} of the toolkit's {theirs.height} pairs, among our {ours.height}")
    long = items.join(acts_of(NO_SHARES, items).filter(kind="words"), left_on="id", right_on="item", how="semi")
    theirs = toolkit(long.select("text", "at", user="author", thing=None), "co_similar_tweet", 3600)[2]
    print(f"Without texts of under five words: {in_common(ours, theirs)} of {theirs.height}")


def size():
    random = np.random.default_rng(0)
    crowd = as_acts([f"u{n}" for n in range(100_000)], ["viral"] * 100_000, 1.7e9 + random.uniform(0, 60, 100_000))
    for count in 100_000, 1_000_000, 10_000_000:
        acts, members = planted(generated_shares(count, random), random, active=False, own_things=True)
        with peak_memory() as peaks:
            shares = pl.concat([acts, crowd]).select("user", "at", post="thing")
            del acts
            took, found = cpu_timed(lambda shares: named(acts_of(shares, NO_ITEMS)), shares)
        outcome = f"{len(found & members)} of {len(members)} planted and {len(found - members)} others"
        print(f"{count} generated shares and a crowd: {took:.1f} s, {peaks['python']:.2f} GB, {outcome}", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (campaigns, fans, real, threads, pairs, words, size)}
    for name in sys.argv[1:] or parts:
        parts[name]()
