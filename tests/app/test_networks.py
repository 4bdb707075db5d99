"""Follower graphs: pulls, PyG's loaders, and the tasks users and sharers."""

import numpy as np
import polars as pl
import pytest
import torch
from helpers import network_tables
from torch_geometric.loader import NodeLoader
from torch_geometric.nn import GraphSAGE

from fauxward.graphdb.read import network as pull
from fauxward.ml.methods import gnn
from fauxward.workflows import trials
from fauxward.workflows.subjects import Request

c = pl.col
EDGES = {(a, b): weight for a, b, weight in network_tables()["edges"].iter_rows() if a != b}


def pairs(graph):
    return [(graph.id[a], graph.id[b]) for a, b in graph.edge_index.T.tolist()]


def test_whole_graph_subgraph_neighbourhood_and_sharers(network, monkeypatch):
    monkeypatch.setattr(pull, "PAGE_EDGES", 500)
    whole = network.graphs("users", "network", weights=True)
    assert dict(zip(pairs(whole), whole.edge_weight.tolist(), strict=True)) == EDGES
    assert (whole.y[whole.id.index("u1")], int(whole.train_mask.sum())) == (1, 150)
    some = [f"u{n}" for n in range(60)]
    assert set(pairs(network.graphs("users", "network", ids=some))) == {
        edge for edge in EDGES if set(edge) <= set(some)
    }
    around = {user for edge in EDGES if "u0" in edge for user in edge}
    assert set(network.graphs("users", "network", ids=["u0"], hops=1).id) == around
    assert 4 <= len(network.graphs("users", "network", ids=["u0"], hops=2, fan_out=3).id) <= 13
    (alone,), among = network.graphs("sharers", "network", ids=["p0"]), network.graphs("sharers", "network")[0]
    assert (alone.id, alone.y, alone.num_nodes, alone.num_edges) == (
        among.id,
        among.y,
        among.num_nodes,
        among.num_edges,
    )


def test_pygs_node_loader_trains_a_model_from_our_stores(network):
    features, follows = network.stores("network")
    loader = NodeLoader(
        (features, follows), network.sampler("network", (4, 3), directed=True), torch.arange(400), batch_size=64
    )
    for batch in loader:
        ids = follows.ids.gather(batch.n_id.numpy())
        assert ids.is_unique().all() and all((ids[b], ids[a]) in EDGES for a, b in batch.edge_index.T.tolist())
        assert torch.equal(batch.x, features.tensors["x"][batch.n_id])
    torch.manual_seed(0)
    camp = torch.tensor([int(id[1:]) % 2 for id in follows.ids])
    is_labelled = features.tensors["y"] >= 0
    # The only feature is a user's own label, hidden for the seeds, so that all that is learnt came over the edges.
    known = torch.nn.functional.one_hot(camp).float() * is_labelled[:, None]
    model = GraphSAGE(2, 16, 1, 2)
    optimiser = torch.optim.Adam(model.parameters(), 0.05)

    def logits(batch):
        x = known[batch.n_id].index_fill(0, torch.arange(batch.batch_size), 0)
        return model(x, batch.edge_index)[: batch.batch_size]

    for _ in range(5):
        seeds = []
        for batch in network.loader("network", (20,), batch_size=32, shuffle=True):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(logits(batch), batch.y[: batch.batch_size]).backward()
            optimiser.step()
            seeds += batch.n_id[: batch.batch_size].tolist()
        assert sorted(seeds) == is_labelled.nonzero().ravel().tolist() != seeds
    unlabelled = network.loader("network", (20,), ids=follows.ids.filter(~is_labelled.numpy()).to_list(), batch_size=25)
    right = torch.cat([logits(batch).argmax(1) == camp[batch.n_id[: batch.batch_size]] for batch in unlabelled])
    assert len(right) == 250 and right.float().mean() > 0.8


def test_the_default_methods_for_users_and_sharers(network):
    assert network.evaluate("users", "network", method="ensemble")["methods"]["ensemble"]["mcc"] > 0.8
    report = network.evaluate("sharers", "network")
    assert report["protocol"] == "unseen author" and report["methods"]["ensemble"]["mcc"] > 0.8


@pytest.mark.parametrize("method", ["gcn", "sage"])
def test_sampled_networks_learn_where_neighbours_are_opposites(method, load, home, name, monkeypatch):
    monkeypatch.setattr(gnn, "WHOLE", 0)
    random = np.random.default_rng(0)
    load(
        "source,target\n"
        + "".join(f"{u},{2 * random.integers(100) + 1 - u % 2}\n" for u in range(200) for _ in range(8))
    )
    load("id,label,split\n" + "".join(f"{u},{u % 2},{('train', 'val', 'test', 'test')[u // 50]}\n" for u in range(200)))
    report = home.evaluate("users", name, method=["ensemble", method])
    assert report["split"] == "given" and all(each["mcc"] > 0.6 for each in report["methods"].values())


@pytest.mark.parametrize(("task", "id"), [("users", "u301"), ("sharers", "p1"), ("posts", "p1")])
def test_scores_and_explanations_agree(task, id, network, tmp_path):
    network.train(task, "network", task, evaluate=False, encoder="lsa")
    network.score(task, "network", output=tmp_path / "a.csv")
    why = network.explain(task, id, "network")
    assert why["concern"] == pytest.approx(pl.read_csv(tmp_path / "a.csv").filter(c.id == id)["concern"][0], abs=1e-4)
    assert why["concern"] > 0.5 and why["evidence"][0]["effect"] > 0


def test_without_follows_replies_link_users_and_a_stranger_gets_no_guess(load, home, name, tmp_path):
    load("id,parent_id,author,text\np0,,a0,x\np1,,a1,x\n" + "".join(f"c{n},p{n % 2},u{n},x\n" for n in range(40)))
    load("user_id,label\nstranger,\n" + "".join(f"u{n},{('regular', 'spreader')[n % 2]}\n" for n in range(30)))
    home.train("users", name, name, evaluate=False)
    home.score(name, name, output=tmp_path / "a.csv")
    found = pl.read_csv(tmp_path / "a.csv").filter(c.id.is_in(["u38", "u39", "stranger"])).sort("id")
    assert found.select("predicted", "too_little_evidence").rows() == [
        (None, "no edges and no attributes"),
        ("regular", None),
        ("spreader", None),
    ]


def test_spreaders_from_posts_are_tested_only_on_held_out_posts(home, name, tmp_path):
    tables = network_tables()
    for file in ("edges", "posts", "shares"):
        tables[file].write_csv(tmp_path / f"{file}.csv")
    (tmp_path / "replies.csv").write_text("id,parent_id,author,text\nc,p1,debunker,fake\n")
    home.ingest(tmp_path, name)
    trial = trials.trial(home, Request("users", name, "spreader"))
    ids = trial.data.table["id"]
    acts = pl.concat([tables["shares"], tables["posts"].select(user="author", post="id")])
    assert set(ids.filter(trial.y == 1)) == set(acts.filter(c.post.str.slice(1).cast(int) % 2 == 1)["user"])
    assert trial.y[ids.index_of("debunker")] == -1
    for fold in trial.folds:
        assert (fold.y[fold.test] == -1).all() and not set(fold.test) & set(fold.train)
    assert home.evaluate("users", name, method="label-propagation")["protocol"] == "unseen post"


def test_the_whole_graph_is_pulled_and_learnt_with_replies_and_claims(home, name, tmp_path):
    tables = network_tables()
    for file in ("users", "edges", "posts", "shares"):
        tables[file].write_csv(tmp_path / f"{file}.csv")
    home.ingest(tmp_path, name)
    home.train("sharers", name, name, method="hetero", evaluate=False)
    (later := tmp_path / "later").mkdir()
    (later / "posts.csv").write_text("id,parent_id,author,text\nnew,,newcomer,x\nc1,p1,u0,no\nc2,c1,u0,no\n")
    (later / "shares.csv").write_text("user,post\n" + "".join(f"u{n},new\n" for n in range(1, 13, 2)))
    home.ingest(later, name)
    home.claims(name)

    graph = home.hetero_graph(name, weights=True)
    assert graph.validate()

    def edges(source, relation, target):
        return [(graph[source].id[a], graph[target].id[b]) for a, b in graph[relation].edge_index.T.tolist()]

    assert dict(zip(edges("user", "follows", "user"), graph["follows"].edge_weight.tolist(), strict=True)) == EDGES
    assert set(edges("user", "wrote", "post")) == {*tables["posts"]["author", "id"].rows(), ("newcomer", "new")}
    assert ("u1", "new") in edges("user", "shared", "post")
    assert (edges("user", "replied_to", "post"), graph["replied_to"].edge_weight.tolist()) == ([("u0", "p1")], [2])
    stored = home.query("MATCH (p:Post {dataset: $d})-[:ASSERTS]->(c) RETURN p.id AS p, c.id AS c", {"d": name})
    assert set(edges("post", "asserts", "claim")) == {(row["p"], row["c"]) for row in stored["rows"]} != set()
    assert (int(graph["user"].train_mask.sum()), int(graph["post"].train_mask.sum())) == (150, 120)

    home.score(name, name, output=tmp_path / "a.csv")
    why = home.explain(name, "new", name)
    assert why["concern"] == pytest.approx(pl.read_csv(tmp_path / "a.csv").filter(id="new")["concern"][0], abs=1e-4)
    assert why["predicted"] == "false" and why["evidence"][0]["effect"] > 0
    home.train("users", name, f"{name}-users", method="hetero", evaluate=False)
    assert home.explain(f"{name}-users", "u301", name)["predicted"] == "spreader"
