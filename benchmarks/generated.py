"""Generated inputs for the benchmarks. They measure speed; no accuracy is quoted from them."""

from pathlib import Path

import numpy as np
import polars as pl
import zstandard

MEDIAEVAL = 1_679_011, 268_694_698
COMMUNITIES, INSIDE = 40, 0.25


def mediaeval(folder: Path, users: int, edges: int, labels: int = 1913, tested: int = 830) -> Path:
    """A heavy-tailed graph in the files of MediaEval 2022, with the true classes of the test users in truth.parquet.

    The planted signal: a quarter of the edges stay inside one of 40 communities, whose shares of spreaders run from
    10% to 70%. The users' attributes are noise.
    """
    if (folder / "truth.parquet").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    ids, size = random.permutation(users) + 1_000_000, users // COMMUNITIES
    activity = random.lognormal(0, 1.2, users).clip(max=users / (edges / users) / 20)
    chunks = np.array_split(np.arange(users), max(1, edges // 4_000_000))
    quotas = np.diff(np.linspace(0, edges, len(chunks) + 1).astype(int))
    with (folder / "user_graph.csv").open("wb") as file:
        for chunk, quota in zip(chunks, quotas, strict=True):
            pairs = pl.Series(dtype=pl.Int64)
            while len(pairs) < quota:
                source = np.repeat(
                    chunk, random.poisson(activity[chunk] / activity[chunk].sum() * (quota - len(pairs) + 1000) * 1.1)
                )
                community = np.where(
                    random.random(len(source)) < INSIDE, source, random.integers(0, users, len(source))
                )
                target = (size * random.random(len(source)) ** 2.5).astype(int) * COMMUNITIES + community % COMMUNITIES
                pairs = pl.concat([pairs, pl.Series((source * users + target)[source != target])]).unique(
                    maintain_order=True
                )
            source, target = np.divmod(pairs.sample(int(quota), shuffle=True, seed=0).to_numpy(), users)
            table = {"source": ids[source], "target": ids[target], "weight": random.geometric(0.6, quota)}
            pl.DataFrame(table).write_csv(file, include_header=not file.tell())
    counts = {
        name: random.lognormal(5, 2, users).astype(int) for name in ("favourites", "followers", "statuses", "friends")
    }
    pl.DataFrame(
        {
            "user": ids,
            "created": (np.datetime64("2007-01-01") + random.integers(0, 5000, users)).astype("datetime64[ms]"),
            "verified": random.random(users) < 0.02,
            "description": random.integers(0, 160, users),
            **counts,
            "country": pl.Series(random.choice(["US", "GB", "IN", "CA", ""], users)).replace("", None),
        }
    ).with_columns(state=None, city=None).write_csv(folder / "user_info.csv")
    picked = random.permutation(users)[: labels + tested]
    spreads = random.random(len(picked)) < np.linspace(0.1, 0.7, COMMUNITIES)[picked % COMMUNITIES]
    known = pl.DataFrame({"user": ids[picked], "label": 1 + spreads})
    known.head(labels).write_csv(folder / "task_2_dev.csv")
    known.tail(tested).select("user").write_csv(folder / "task_2_test.csv")
    known.tail(tested).write_parquet(folder / "truth.parquet")
    return folder


def threads(posts: int, comments: int, *, chain: bool = False, prefix: str = "") -> pl.DataFrame:
    """A plain threads table with `comments` replies a post, each answering a random earlier one, or the last."""
    random, size = np.random.default_rng(0), comments + 1
    place, row = np.tile(np.arange(size), posts), np.arange(posts * size)
    parent = row - 1 if chain else row - place + (random.random(len(row)) ** 3 * place).astype(int)
    words = pl.Series(
        [f"word{n}" for n in range(5000)]
        + ["is", "this", "fake", "real", "photo", "good", "bad", "the", "a", "source"] * 300
    )
    text = pl.concat_str([words.gather(random.integers(0, len(words), len(row))) for _ in range(10)], separator=" ")
    is_post = pl.Series(place == 0)
    return pl.select(
        id=prefix + pl.lit(pl.Series(row)).cast(pl.String),
        parent_id=pl.when(~is_post).then(prefix + pl.lit(pl.Series(parent)).cast(pl.String)),
        author="u" + pl.lit(pl.Series(random.integers(0, len(row) // 3 + 1, len(row)))).cast(pl.String),
        created_at=pl.Series(1_700_000_000 + row // size * 60 + place * 10),
        text=text,
        likes=pl.Series(random.geometric(0.3, len(row))),
        label=pl.when(is_post & pl.Series(row // size < 500)).then(
            pl.Series(np.where(row // size % 2, "fake", "real"))
        ),
    )


def reddit_dump(path: Path, comments: int) -> Path:
    """Comments with about as many fields as the real dumps have, over 1,000 subreddits."""
    if not path.exists():
        base = threads(5000, 19).select("author", body="text", score="likes", created_utc="created_at")
        flags = "archived can_gild collapsed edited is_submitter locked no_follow score_hidden send_replies stickied"
        empty = "approved_by author_flair_css_class author_flair_text banned_by distinguished mod_note removal_reason"
        more = dict.fromkeys(flags.split(), False) | dict.fromkeys(empty.split(), None)
        with zstandard.open(path, "wb", zstandard.ZstdCompressor(1)) as file:
            for start in range(0, comments, base.height):
                number = pl.int_range(start, start + base.height)
                link = pl.format("t3_{}", number // 20)
                rows = base.with_columns(id=number.cast(pl.String), link_id=link, parent_id=link, **more)
                rows = rows.with_columns(
                    subreddit=pl.format("sub{}", number // 20 % 1000), permalink="/r/x/comments/" + link
                )
                file.write(rows.write_ndjson().encode())
    return path
