"""Fauxward and the usual recipes side by side. Each part checks that both give the same result.

python benchmarks/speed.py [PART ...]
"""

import json
import subprocess
import sys
import tarfile
from datetime import datetime
from functools import partial

import generated
import numpy as np
import peers
import polars as pl
import reading
import torch
import unattended
from common import DATA, SCRATCH, best, open_page, peak_memory, row, timed, workspace

from fauxward.core.files import remove
from fauxward.graphdb import scores
from fauxward.graphdb.read.threads import pull_threads
from fauxward.ml.estimators import network
from fauxward.ml.features.block import Features
from fauxward.ml.features.texts import lsa_vectors
from fauxward.ml.features.threads import paper_graphs
from fauxward.ml.linalg import batches
from fauxward.ml.nn.fauxward import FauxWard
from fauxward.ml.state import TrainingSplit
from fauxward.ml.text.polarity import polarity
from fauxward.workflows import pulling
from fauxward.workflows.subjects import Request, subjects_of

c = pl.col
CED = DATA / "CED_Dataset.tar.xz"
PART = 10  # the slowest recipes are timed on one part in so many


def ced_rows():
    """CED as a list of dicts, by tarfile and json."""
    rows = []
    with tarfile.open(CED) as archive:
        for member in archive:
            name = member.name.rpartition("/")[2]
            if name.endswith(".json") and name[0] != ".":
                _, post, author = name[:-5].split("_")
                found = json.load(archive.extractfile(member))
                if isinstance(found, dict):
                    time = found["time"] if isinstance(found["time"], int) else 0
                    rows.append(
                        {"id": post, "parent_id": None, "author": author, "text": found["text"], "created_at": time}
                    )
                    continue
                for each in found:
                    time = int(datetime.fromisoformat(each["date"]).timestamp()) if each["date"][4] == "-" else 0
                    rows.append(
                        {
                            "id": each["mid"],
                            "parent_id": each["parent"] or post,
                            "author": each["uid"],
                            "text": each["text"],
                            "created_at": time,
                        }
                    )
    return rows


def epoch(network, graphs, rows):
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    for batch in np.array_split(rows, len(rows) // 32):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(*graphs.batch(batch)), torch.from_numpy(batch % 2)).backward()
        optimiser.step()


def merged(rows, comments):
    """The recipe's time for a load. Like ours, it starts from an empty workspace whose server is not running."""
    with workspace() as home:
        seconds = timed(lambda: home.db.ensure_schema() or peers.merge_threads(home.db, "d", rows()))[0]
        assert home.db.value("MATCH (:Comment)-[r:REPLIES_TO]->() RETURN count(r)") == comments
    return seconds


def csv_rows(path):
    return pl.read_csv(path, schema_overrides={"id": str, "parent_id": str}).to_dicts()


def load():
    generated.threads(10_000, 100).write_csv(path := SCRATCH / "million.csv")
    with workspace() as home:
        ours = timed(home.ingest, path, "d")[0]
        assert home.stats("d")["comments"] == 1_000_000
    row("Loading a million comments from CSV, against MERGE", ours, merged(partial(csv_rows, path), 1_000_000), 4)


def ced():
    epochs, infer = [], network.infer
    network.infer = lambda *arguments: epochs.append(1) or infer(*arguments)  # called once an epoch, for validation
    with workspace() as home:
        with peak_memory() as peaks:
            loading = timed(home.ingest, CED, "ced")[0]
            learning = timed(home.train, "comments", "ced", "paper", method="fauxward", evaluate=False)[0]
            count, network.infer = len(epochs) - 1, infer
            scoring = timed(home.score, "paper", "ced")[0]
        print(
            f"CED: ingest {loading:.0f} s, train {learning:.0f} s ({count} epochs), score {scoring:.0f} "
            f"s, Python's peak {peaks['python']:.1f} GB"
        )

        pull, threads = best(lambda: pull_threads(home.db, "ced"), 2)
        slow_pull, rows = timed(peers.comment_rows, home.db, "ced", threads.comments.height // PART)
        texts = dict(threads.comments.select("id", "text").iter_rows())
        assert all(texts[each["id"]] == each["text"] for each in rows)
        row("Pulling CED's threads, against a row per comment", pull, slow_pull := slow_pull * PART, 20)
        slow_polarity, moods = timed(peers.polarities, some := [each["text"] for each in rows])
        assert np.allclose(moods, polarity(pl.Series(some)))

        data = subjects_of(home, Request("comments", "ced"))
        everyone = np.random.default_rng(0).permutation(len(data))
        split = TrainingSplit.whole(np.full(len(data), -1), classes=0)
        features, graphs = timed(lambda: paper_graphs(Features(data).fit([lsa_vectors], split)))
        ours, dense = FauxWard(graphs.width, 2).eval(), peers.DenseFauxWard(graphs.width, 2).eval()
        dense.load_state_dict(ours.state_dict())
        torch.testing.assert_close(
            ours(*graphs.batch(everyone[:8])), dense(*graphs.batch(everyone[:8])), atol=1e-4, rtol=1e-3
        )
        part = everyone[:: PART // 2]
        scale = data.sizes.sum() / data.sizes[part].sum()
        slow_epoch = timed(epoch, dense, graphs, part)[0] * scale
        row(
            "A training epoch on CED, against dense DiffPool",
            best(partial(epoch, ours, graphs, everyone))[0],
            slow_epoch,
            20,
        )
        slow_forward = (
            timed(infer, dense, lambda network, rows: network(*graphs.batch(rows)), batches(part, 32))[0] * scale
        )
        recipe = slow_pull + slow_polarity * PART + features + slow_forward
        data = graphs = threads = texts = None

        home.train("comments", "ced", "fast", evaluate=False, encoder="fast")
        remove(home.folder("cache"))
        whole = timed(home.score, "fast", "ced")[0]
        row("Scoring CED from Neo4j with the fast encoder, against the recipe", whole, recipe, 10)
        post = pulling.posts(home, "ced").row(500, named=True)
        pages(home, "ced", "CED", post=post["id"], user=post["author"])
    slow_load = merged(ced_rows, 993_210)
    row("Loading CED into an empty workspace, against MERGE", loading, slow_load, 4)
    row(
        "CED from files to scores, against the recipe",
        loading + learning + scoring,
        slow_load + recipe + count * slow_epoch * 6 / 7,
        10,
    )


def job():
    """Neo4j plans each query at its first use after a start, so the first run is shown apart."""
    with workspace() as home:
        home.ingest(CED, "ced")
        home.train("comments", "ced", "fast", evaluate=False, encoder="fast")
        whole = best(lambda: home.cache.clear("ced") or home.score("fast", "ced"), 2)[0]
        (home.path / "jobs.toml").write_text('[jobs.j]\ndataset = "ced"\nsteps = [{step = "score", model = "fast"}]')
        for turn, title in enumerate(("first", "second", "third")):
            posts = pulling.posts(home, "ced")["id"].gather_every(100, turn)
            pl.DataFrame({"id": "new-" + posts, "parent_id": posts, "text": "真的吗"}).write_csv(home.path / "new.csv")
            home.ingest(home.path / "new.csv", "ced")
            seconds, result = timed(home.jobs_run, "j")
            assert result["steps"][0]["scored"] >= len(posts)  # and their neighbours
            row(f"The {title} job after 1% of CED's threads changed, against scoring all", seconds, whole, 20)


def pages(home, dataset, title, **ids):
    """Each page after one earlier visit."""
    home.demo(dashboard=False)
    for view, id in {"queue": "", **ids}.items():
        large = best(partial(open_page, home, view, dataset, id), 4)[0]
        small = best(partial(open_page, home, view, "demo", {"post": "post-010", "user": "account5"}.get(view, "")), 4)[
            0
        ]
        row(f"Opening the {view} on {title}, against the demo", large, small, 0.5)


def writes():
    with workspace() as home:
        generated.threads(1000, 100).drop("label").write_csv(path := home.path / "threads.csv")
        home.db_start()

        def merge(name):
            peers.merge_threads(home.db, f"peer {name}", csv_rows(path))

        def ingest(name):
            assert home.ingest(path, name)["route"] == "bolt"

        # In turns, and the best of three, so that the server is as warm for one as for the other.
        turns = [(timed(ingest, name)[0], timed(merge, name)[0]) for name in ("a", "b", "all")]
        count = "MATCH (n:Post|Comment|User {dataset: $d})-[r:WROTE|REPLIES_TO]->() RETURN count(r)"
        assert home.db.value(count, d="all") == home.db.value(count, d="peer all")
        row("Writing 100,000 comments over Bolt, against MERGE", *map(min, zip(*turns, strict=True)), 1.3)
        python = partial(subprocess.run, check=True, capture_output=True)
        bare = best(lambda: python([sys.executable, "-c", "import typer, rich, neo4j, polars"]), 7)[0]
        for words in (["--help"], ["stats", "-d", "all"], ["query", "RETURN 1"]):
            row(
                f"`{words[0]}`, against importing the libraries",
                best(partial(python, [*home.command(), *words]), 7)[0],
                bare,
                1 / 1.5,
            )


def write_scores():
    ids = pl.Series("user_id", np.random.default_rng(0).permutation(1_000_000)).cast(pl.String)
    p = np.random.default_rng(0).random(len(ids))
    rows = pl.DataFrame({"id": ids, "concern": p, "predicted": "regular", "caveat": None})
    rows = rows.with_columns(probabilities=pl.concat_list(1 - c.concern, c.concern))
    with workspace() as home:
        ids.to_frame().write_csv(home.path / "users.csv")
        home.ingest(home.path / "users.csv", "g")
        rows = rows.join(pulling.users(home, "g").select("id", "node"), on="id")
        run = {"model": "m", "task": "users", "of": "user", "store": home.db.stamp("g").store}
        ours = timed(scores.write_run, home.db, "g", run, rows)[0]
        peer = timed(lambda: peers.set_scores(home.db, "g", rows.drop("node", "caveat").to_dicts()))[0]
        assert home.db.value("MATCH (u:User)-[s:SCORED]->() WHERE s.concern = u.concern RETURN count(s)") == len(ids)
    row("Writing a million scores, against UNWIND on the id index", ours, peer, 1.5)


def follows(edges, first, again):
    import ladybug

    folder, title = (
        generated.mediaeval(SCRATCH / f"mediaeval-{edges}", edges // 160, edges),
        f"{edges // 10**6} million edges",
    )
    with workspace() as home:
        home.ingest(sorted(folder.glob("*.csv")), "g", weights=False)
        slow, (some, ids) = timed(peers.edge_rows, home.db, "g", 500_000)
        slow *= edges / 500_000
        ours, graph = timed(home.graphs, "users", "g")
        index = {id: number for number, id in enumerate(graph.id)}
        pairs, theirs = (
            each[0] * len(index) + each[1] for each in (graph.edge_index, torch.tensor([index[id] for id in ids])[some])
        )
        assert graph.num_edges == edges and torch.isin(theirs, pairs).all()
        row(f"First pull of {title} into PyG, against a row per edge", ours, slow, first)

        connection = ladybug.Connection(database := ladybug.Database(home.path / "ladybug"))
        pl.DataFrame({"id": graph.id}).write_csv(home.path / "users.csv")
        pl.scan_csv(folder / "user_graph.csv").select("source", "target").sink_csv(home.path / "edges.csv")
        connection.execute("CREATE NODE TABLE U(id INT64 PRIMARY KEY); CREATE REL TABLE F(FROM U TO U)")
        for table, file in (("U", "users"), ("F", "edges")):
            connection.execute(f"COPY {table} FROM '{home.path / file}.csv' (HEADER=true)")
        embedded, found = timed(
            lambda: database.get_torch_geometric_remote_backend()[1].get_edge_index(("U", "F", "U"), layout="coo")
        )
        assert found.shape == (2, edges)
        row("The same, against Ladybug", ours, embedded, 1)

        home.train("users", "g", "m", method="label-propagation", evaluate=False)
        home.score("m", "g")
        home.label(graph.id[0], "spreader", "g")
        repeated = best(partial(home.graphs, "users", "g"))[0]
        row(f"Repeated pull of {title}, after labelling and scoring", repeated, slow, again)
        row("The same, against Ladybug", repeated, embedded, 20)
        row(
            "The same as stores (no `edge_index` built), against Ladybug",
            best(partial(home.stores, "g"))[0],
            embedded,
            20,
        )

        seeds = graph.id[: 128 * 20]
        loader = home.loader("g", (10, 5), ids=seeds, directed=True, batch_size=128)
        ours, sampled = best(lambda: list(loader))
        peer, theirs = best(
            lambda: [
                peers.sampled_batch(home.db, "g", seeds[at : at + 128], graph.x, index)
                for at in range(0, len(seeds), 128)
            ],
            2,
        )
        assert 0.6 < sampled[0].num_edges / theirs[0][1].size(1) <= 1  # we do not sample from a user twice
        row(f"Sampled batches at {title}, against a query a batch", ours, peer, 50)
        if edges > 10**7:
            pages(home, "g", title, user=graph.id[5])


PARTS = {
    "ced": ced,
    "job": job,
    "load": load,
    "writes": writes,
    "scores": write_scores,
    "follows-3": partial(follows, 3_000_000, 30, 300),
    "follows-27": partial(follows, 27_000_000, 100, 300),
    "dump": reading.dump,
    "readers": reading.readers,
    "scheduler": unattended.scheduler,
    "ray": unattended.ray,
}

if __name__ == "__main__":
    SCRATCH.mkdir(parents=True, exist_ok=True)
    print("| Work | Ours | Peer | Ratio | Target |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
