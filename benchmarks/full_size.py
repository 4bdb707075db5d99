"""MediaEval 2022's size, generated: from CSV to a score in Neo4j for every user. Needs 50 GB of disk.

python benchmarks/full_size.py [DIVISOR]    # a divisor shrinks the graph, for a trial
"""

import shutil
import sys
from functools import partial

import generated
import numpy as np
import polars as pl
import torch
from common import SCRATCH, best, peak_memory, row, timed, workspace
from sklearn.metrics import matthews_corrcoef

from fauxward.graphdb import scores
from fauxward.workflows import pulling
from fauxward.workflows.subjects import Request, subjects_of


def bare_import(folder):
    """neo4j-admin on the same files, without weights. Giving them its kind of header is not timed."""
    fields = "created,verified:boolean,description:long,favourites:long,followers:long,statuses:long,friends:long"
    headers = {
        "user_info.csv": f"id:ID,{fields},country,state,city\n",
        "user_graph.csv": ":START_ID,:END_ID,weight:IGNORE\n",
    }
    with workspace() as home, home.local.staging() as server:
        for name, header in headers.items():
            with (folder / name).open("rb") as source, (server.home / name).open("wb") as copy:
                source.readline()
                copy.write(header.encode())
                shutil.copyfileobj(source, copy, 2**24)
        inputs = "--nodes=User=user_info.csv", "--relationships=FOLLOWS=user_graph.csv", "--id-type=integer"
        return timed(server.admin, "database", "import", "full", *inputs, "--", "neo4j")[0]


def main(divisor):
    users, edges = (size // divisor for size in generated.MEDIAEVAL)
    folder = generated.mediaeval(SCRATCH / f"mediaeval-{edges}", users, edges)
    files, truth = sorted(folder.glob("*.csv")), pl.read_parquet(folder / "truth.parquet")
    print(
        f"{users:,} users, {edges:,} edges\n\n| Work | Ours | Peer | Ratio | Target |\n|---|---|---|---|---|",
        flush=True,
    )
    with workspace() as home, peak_memory() as peaks:
        ingest, receipt = timed(home.ingest, files, "big", weights=False)
        assert receipt["route"] == "import" and not receipt["rejected"]
        print(f"ingest {ingest:.0f} s, peak {peaks}", flush=True)
        pull, network = timed(pulling.follows, home, "big")
        assert len(network.targets) == edges
        part = min(edges, 1_000_000)
        query = "MATCH (a:User {dataset: 'big'})-[:FOLLOWS]->(b) WHERE a.id IS NOT NULL RETURN a.id, b.id LIMIT $part"
        with home.db.session() as session:
            slow = timed(lambda: [tuple(record) for record in session.run(query, part=part)])[0] * edges / part
        row("First pull, against a row per edge (timed on a million)", pull, slow, 100)
        print(f"attributes pulled in {timed(pulling.users, home, 'big')[0]:.0f} s", flush=True)

        training = timed(home.train, "users", "big", "default")[0]
        request = Request("users", "big")
        scoring, rows = timed(
            lambda: training.load(home, home.store.card("default")).scores(subjects_of(home, request))
        )
        run = {
            name: home.store.card("default")[name]
            for name in ("task", "of", "target", "classes", "concern", "threshold")
        }
        writing = timed(
            scores.write_run,
            home.db,
            "big",
            run | {"model": "default", "complete": True, **vars(home.db.stamp("big"))},
            rows,
        )[0]
        assert home.query("MATCH (:User)-[s:SCORED]->(:ScoreRun) RETURN count(s.concern) AS n")["rows"] == [
            {"n": users}
        ]
        print(f"train {training:.0f} s, score {scoring:.0f} s, write {writing:.0f} s, peak {peaks}", flush=True)

        tested = truth.with_columns(id=pl.col("user").cast(pl.String), spreads=pl.col("label") == 2)
        found = tested.join(rows, on="id")
        print(
            f"MCC of the default: {matthews_corrcoef(found['spreads'], found['predicted'] == 'spreader'):.3f}",
            flush=True,
        )
        home.train("users", "big", "cutdown", method="cutdown", evaluate=False)
        data = subjects_of(home, request)
        data = data.among(np.flatnonzero(data.table["id"].is_in(tested["id"].implode())))
        found = tested.join(training.load(home, home.store.card("cutdown")).scores(data), on="id")
        print(
            f"MCC of cutdown: {matthews_corrcoef(found['spreads'], found['predicted'] == 'spreader'):.3f}", flush=True
        )
        print(f"peak gigabytes: {peaks}", flush=True)
        del data

        parts = (torch.from_numpy(each.astype(np.int32)) for each in (network.starts, network.targets))
        matrix, x = torch.sparse_csr_tensor(*parts, torch.ones(edges), (users, users)), torch.randn(users, 32)
        row(
            "Training and scoring, against 60 sparse products",
            training + scoring,
            60 * best(partial(torch.matmul, matrix, x))[0],
            1,
        )
    del matrix, network
    row("Ingest without weights, against the bare import", ingest, bare_import(folder), 1 / 1.5)
    with workspace() as home, peak_memory() as peaks:
        weighted = timed(home.ingest, files, "big")[0]
        size = sum(file.stat().st_size for file in home.path.rglob("*") if file.is_file()) / 1e9
        print(f"ingest with weights {weighted:.0f} s, {size:.1f} GB on disk, peak {peaks}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
