import json
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl

from fauxward import demo as generator
from fauxward.graphdb.cypher import labels_where
from fauxward.graphdb.write.plan import make_plan
from fauxward.ingest.load import read
from fauxward.ingest.options import Options
from fauxward.ingest.rejects import Rejects
from fauxward.ingest.sink import Sink

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("FAUXWARD_DATA") or ROOT.parent / "shared" / "data")
CASES = ROOT / "tests/cases"  # invented files, each in a shape that is easy to misread
THREAD = """id,parent_id,thread_id,author,created_at,text,likes,label
p1,,p1,ann,2021-03-24T10:00:00Z,A shark on the motorway,1200,fake
c1,p1,p1,bob,2021-03-24T10:05:00Z,"Photoshopped, look: @ann",7,
c2,c1,p1,ann,2021-03-25T11:00:00Z,No it is not,0,
p2,,p2,cy,2021-04-02T09:00:00Z,Sunrise,3,real
"""


def command(home, *arguments):
    return [sys.executable, "-m", "fauxward", *map(str, arguments), "--workspace", str(home.path)]


def cli(home, *arguments, **options):
    return subprocess.run(command(home, *arguments), capture_output=True, text=True, timeout=300, **options)


def cli_json(home, *arguments, **options):
    done = cli(home, *arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def rows(home, cypher, **parameters):
    return [tuple(row.values()) for row in home.query(cypher, parameters)["rows"]]


def graph_of(home, dataset):
    """A dataset's nodes and edges with their properties, but for the bookkeeping, to compare with another's."""
    loaded = labels_where(lambda kind: kind.origin == "loaded")
    own = f"MATCH (n:{loaded} {{dataset: $d}})"
    nodes = rows(home, f"{own} RETURN labels(n), n {{.*, dataset: 0, revision: 0}}", d=dataset)
    edges = rows(home, f"{own}-[r]->(m:{loaded}) RETURN n.id, type(r), properties(r), m.id", d=dataset)
    by_people = labels_where(lambda kind: kind.origin == "person")
    given = rows(
        home, f"{own}-[r]->(l:{by_people}) RETURN n.id, type(r), l {{.target, .class, .field, .value}}", d=dataset
    )
    return sorted(json.dumps(each, sort_keys=True) for each in nodes + edges + given)


def parsed(path, **options):
    """What a file holds, without a database: the sink, the records, and the plan for an empty dataset."""
    with closing(Rejects(Path(f"{path}.rejects"))) as rejects:
        records, formats = read([Path(path)], sink := Sink(Options(**options), rejects))
    sink.formats = formats
    return sink, records, make_plan(records, None, "any")


def threads(posts, seed=0, prefix="post", labelled=True):
    """Generated threads, each post with words of its own."""
    table = generator.threads(posts, seed).with_columns(pl.col("id", "parent_id").str.replace("post", prefix))
    own = pl.format("{}a {}b {}c", "id", "id", "id").str.replace_all("-", "")
    table = table.with_columns(text=pl.when(pl.col("parent_id").is_null()).then(own).otherwise("text"))
    return table if labelled else table.drop("label")


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return found


def network_tables(users=400, posts=120):
    random = np.random.default_rng(0)
    camp = np.arange(users) % 2

    def member(of, loyalty):
        return 2 * random.integers(0, users // 2, len(of)) + np.where(random.random(len(of)) < loyalty, of, 1 - of)

    def named(prefix, numbers):
        return [f"{prefix}{number}" for number in numbers]

    source, post = np.repeat(np.arange(users), 8), np.repeat(np.arange(posts), 6)
    return {
        "users": pl.DataFrame(
            {
                "id": named("u", range(users)),
                "label": [("regular", "spreader")[camp[user]] if user < 150 else None for user in range(users)],
                "followers": random.integers(0, 1000, users),
            }
        ),
        "edges": pl.DataFrame(
            {"source": named("u", source), "target": named("u", member(camp[source], 0.85)), "weight": source % 3 + 1}
        ),
        "posts": pl.DataFrame(
            {
                "id": named("p", range(posts)),
                "author": named("u", member(np.arange(posts) % 2, 1)),
                "text": [
                    f"{('the council said', 'they hide the truth')[number % 2]} {number}" for number in range(posts)
                ],
                "label": [("true", "false")[number % 2] for number in range(posts)],
            }
        ),
        "shares": pl.DataFrame({"user": named("u", member(post % 2, 0.95)), "post": named("p", post)}),
    }


def declare(home, name, steps, more=""):
    (home.path / "jobs.toml").write_text(
        f'[jobs.{name}]\ndataset = "{name}"\nretries = 0\n{more}\nsteps = [\n{steps}\n]\n'
    )
