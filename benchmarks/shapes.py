"""Every feature through each interface, on generated data of awkward shapes and growing sizes.

python benchmarks/shapes.py [SHAPE ...] [SIZE ...]

Prints seconds. With ten times the data, no step should take much more than ten times as long.
"""

import subprocess
import sys
from functools import partial

import generated
import numpy as np
import polars as pl
from common import open_page, peak_memory, timed, workspace

SIZES = 1000, 100_000, 1_000_000
JOB = """[jobs.j]
dataset = "d"
steps = [
  {step = "ingest", folder = "inbox", settle_seconds = 0},
  {step = "score", model = "m"},
  {step = "alert", model = "m", threshold = 1, file = "alerts.jsonl"},
]"""


def hub(size):
    """Everyone follows the user u0, and shared the post 0."""
    random = np.random.default_rng(0)
    users = "u" + pl.Series(np.arange(1, size + 1)).cast(pl.String)
    others = pl.DataFrame({"source": users, "target": users.shuffle(0)})
    some = pl.DataFrame({"user": users.sample(900, seed=0), "post": random.integers(1, 100, 900).astype(str)})
    return {
        "threads": generated.threads(100, 0),
        "edges": pl.concat([pl.DataFrame({"source": users, "target": "u0"}), others]),
        "shares": pl.concat([pl.DataFrame({"user": users, "post": "0"}), some]),
        "users": pl.DataFrame({"id": users[:500], "label": random.choice(["fake", "real"], 500)}),
    }


def threads(posts, comments, **options):
    """Small labelled threads come too, so that there is something to learn from."""
    return {"threads": pl.concat([generated.threads(posts, comments, **options), generated.threads(60, 9, prefix="s")])}


SHAPES = {
    "usual": lambda size: threads(size // 100, 100),
    "tiny-threads": lambda size: threads(size, 1),
    "huge-thread": lambda size: threads(1, size),
    "deep-chain": lambda size: threads(1, size, chain=True),
    "hub": hub,
    "many-datasets": lambda size: threads(10, 100),  # beside one more dataset for each 5,000 of the size
}


def steps(home, shape, files):
    def cli(*words):
        return partial(subprocess.run, [*home.command(), *words, "-d", "d"], check=True, capture_output=True)

    def job():
        (home.path / "inbox/new.csv").write_text(f"id,parent_id,text\nnew,{small},a late reply\n")
        assert home.jobs_run("j")["status"] == "ok"

    small = "1" if shape == "hub" else "s0"
    tasks = {"m": ("sharers", "0"), "u": ("users", "u0")} if shape == "hub" else {"m": ("comments", "0")}
    yield "ingest", partial(home.ingest, files, "d")
    yield "ingest again", partial(home.ingest, files, "d")
    yield "stats", partial(home.stats, "d")
    for name, (task, id) in tasks.items():
        yield (
            f"train {task}",
            partial(home.train, task, "d", name, encoder="lsa", split="time" if name == "m" else None),
        )
        yield f"score {task}", partial(home.score, name, "d")
        yield f"explain {task}", partial(home.explain, name, id, "d")
        yield f"graphs {task}", partial(home.graphs, task, "d")
    yield "queue", partial(home.queue, "d")
    yield "label", partial(home.label, "0", "real", "d")
    yield "export", partial(home.export, "d", home.path / "posts.csv", what="posts")
    for view, id in {"queue": "", "post": "0", "user": "u0", "data": "", "models": ""}.items():
        yield f"page: {view}", partial(open_page, home, view, "d", id)
    for words in (["stats"], ["queue"], ["label", "0", "fake"], ["post", "0"], ["explain", "m", small]):
        yield f"CLI: {words[0]}", cli(*words)
    yield "job: one new reply", job
    yield "job: nothing new", partial(home.jobs_run, "j")
    yield "backup", partial(home.db_backup, home.path / "backup.zip")
    yield "forget a post", partial(home.forget, "d", post="0")


def measure(shape, size):
    with workspace() as home, peak_memory() as peaks:
        files = []
        for name, table in SHAPES[shape](size).items():
            table.write_csv(path := home.path / f"{name}.csv")
            files.append(path)
        (home.path / "jobs.toml").write_text(JOB)
        (home.path / "inbox").mkdir()
        for number in range(size // 5000 if shape == "many-datasets" else 0):
            home.ingest(files, f"other {number}")
        found = {}
        for name, step in steps(home, shape, files):
            found[name] = timed(step)[0]
            print(f"{shape}, {size:,}, {name}: {found[name]:.2f} s", file=sys.stderr, flush=True)
    return found | {"Python's peak, GB": peaks["python"]}


if __name__ == "__main__":
    asked = [int(word) for word in sys.argv[1:] if word.isdigit()]
    for shape in [word for word in sys.argv[1:] if not word.isdigit()] or SHAPES:
        sizes = asked or SIZES[shape != "usual" :]  # small data has much the same shape in all
        columns = [measure(shape, size) for size in sizes]
        print(f"\n| {shape} | {' | '.join(f'{size:,}' for size in sizes)} |\n|---|{'---|' * len(sizes)}")
        for name in columns[0]:
            print(f"| {name} | {' | '.join(f'{column[name]:.2f}' for column in columns)} |", flush=True)
