"""The network over users, posts and claims, and the validation of labels that are derived from posts."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pytest
import torch
from helpers import network_tables
from in_memory import InMemory, trial
from scipy import sparse
from torch_geometric.data import HeteroData
from torch_geometric.transforms import ToUndirected

from fauxward.core.tables import PROFILE, Network, conform
from fauxward.ml import explain
from fauxward.ml.data.neighbourhoods import Neighbourhoods, Seeds, edge_types_of
from fauxward.ml.data.wholegraph import FOLLOWS
from fauxward.ml.evaluation.trial import Trial
from fauxward.ml.methods import hetero
from fauxward.ml.model import Model, Target
from fauxward.ml.nn import HeteroNetwork
from fauxward.ml.nn.hetero_network import mean_adjacency
from fauxward.ml.state import TrainOptions
from fauxward.ml.tasks import TASKS
from fauxward.ml.validation.splits import Fold, Split
from fauxward.ml.validation.spreaders import SpreaderSplit, spreader_labels

SHARED = "user", "shared", "post"
TARGET = Target("spreader", ["regular", "spreader"], ["spreader"])
ONE_MEMBER = {task: replace(TASKS[task].method("hetero"), members=1) for task in ("users", "sharers")}


@dataclass
class Generated(InMemory):
    """Users with no attributes. `edges` is [2, E], and `sharers` has a row of users for each post."""

    size: int = 0
    edges: np.ndarray | None = None
    weights: np.ndarray | None = None
    sharers: np.ndarray | None = None

    def network(self, *, interactions, weights=False):
        users = conform(pl.DataFrame({"id": [f"u{n}" for n in range(self.size)]}).with_row_index("node"), PROFILE)
        order = self.edges[0].argsort(kind="stable")
        starts = np.searchsorted(self.edges[0, order], np.arange(self.size + 1))
        found = self.weights[order] if weights and self.weights is not None else None
        return Network(users, starts, self.edges[1, order], found)

    def posts(self):
        return super().posts().head(0 if self.sharers is None else len(self.sharers))

    def spreading(self, posts, users):
        sharers = np.zeros((0, 1), int) if self.sharers is None else self.sharers
        post, place = np.indices(sharers.shape).reshape(2, -1)
        rows = pl.DataFrame({"post": post, "user": sharers.ravel(), "wrote": place == 0, "delay": place})
        return rows.unique(["post", "user"], keep="first", maintain_order=True)


def test_the_module_takes_hetero_data_and_passes_messages_from_source_to_target():
    torch.manual_seed(0)
    data = HeteroData()
    data["user"].x, data["post"].x = torch.randn(3, 4), torch.randn(2, 5)
    data[SHARED].edge_index = torch.tensor([[0, 1, 2], [0, 0, 1]])

    def moved_by_first_user(data, num_layers):
        network = HeteroNetwork({"user": 4, "post": 5}, 2, data.edge_types, num_layers=num_layers).eval()
        before = network(data.x_dict, data.edge_index_dict)
        seeds = network(data.x_dict, data.edge_index_dict, batch_size={"post": 1})
        torch.testing.assert_close(seeds, {"post": before["post"][:1]})
        after = network(data.x_dict | {"user": data["user"].x + torch.eye(3, 1)}, data.edge_index_dict)
        return {kind: (after[kind] != before[kind]).any(dim=1).tolist() for kind in before}

    assert moved_by_first_user(data, 2) == {"user": [True, False, False], "post": [True, False]}
    assert moved_by_first_user(ToUndirected(merge=False)(data), 2)["user"] == [True, True, False]
    mean = mean_adjacency(torch.tensor([[0, 1], [0, 0]]), torch.tensor([3.0, 1.0]), (2, 2))
    assert (mean @ torch.tensor([[4.0], [8.0]])).tolist() == [[5.0], [0.0]]


def test_a_sample_has_real_edges_and_the_votes_of_its_seeds_mask():
    matrix = sparse.csr_array(np.triu(np.arange(1.0, 37).reshape(6, 6), 1))
    traits, votes = np.arange(6.0)[:, None], np.arange(2.0).repeat(6).reshape(2, 6, 1)
    edge_types = edge_types_of({FOLLOWS: matrix}, ["user"])
    graph = Neighbourhoods({"user": traits}, {"user": votes}, {FOLLOWS: matrix}, edge_types)
    nodes, masks = np.array([0, 4]), np.array([1, 0])
    batch = graph.sample({"user": Seeds(graph.x("user", nodes, masks), nodes, masks)}, 3, np.random.default_rng(0))
    node, mask = batch.x_dict["user"].long().numpy().T
    source, target = batch.edge_index_dict[edge_types[1]].numpy()
    assert target.tolist() == [0, 0, 0, 1] and (mask[source] == masks[target]).all()
    assert batch.edge_weight_dict[edge_types[1]].tolist() == matrix[node[target], node[source]].tolist()


@pytest.mark.parametrize("task", ["users", "sharers"])
def test_it_learns_explains_and_never_sees_a_test_label(task, monkeypatch):
    monkeypatch.setattr(hetero, "FAN_OUT", 3)
    labels = network_tables()["users"]["label"] if task == "users" else None
    found = trial(task, labels=labels)
    data, fold, method = found.data, found.folds[0], ONE_MEMBER[task]
    state, y_pred, p = found.run_fold(method, None, fold)
    assert (y_pred == found.y[fold.test]).mean() > 0.8

    flipped = found.y.copy()
    flipped[fold.test] = 1 - flipped[fold.test]
    assert (replace(found, y=flipped).run_fold(method, None, fold)[2] == p).all()

    model, row = Model(method, found.target, state), int(fold.test[0])
    why = explain.explain(model, data, row)
    assert why["concern"] == pytest.approx(p[0, 0], abs=1e-4)
    assert why["evidence"] and why["feature_groups"]["labels"]["share"] > 0


def test_random_labels_teach_it_nothing_although_they_are_its_inputs():
    found = trial("users", labels=pl.Series(np.random.default_rng(7).choice(["a", "b"], 400)))
    found.folds = found.folds[:2]
    _, y_pred, p = found.run(ONE_MEMBER["users"])
    assert abs(found.point(y_pred, p)["auc"] - 0.5) < 0.13 and np.abs(p - 0.5).mean() < 0.1


@pytest.mark.parametrize("telling", ["direction", "weight"])
def test_it_uses_direction_and_weights_where_nothing_else_tells(telling):
    """Each user has an edge to one account of either camp, and belongs with the one that is followed, or more so."""
    random, users = np.random.default_rng(0), np.arange(20, 420)
    y = np.append(np.full(20, -1), random.integers(2, size=400))
    own, other = (10 * camp + random.integers(10, size=400) for camp in (y[users], 1 - y[users]))
    second = [other, users] if telling == "direction" else [users, other]
    weights = np.repeat(np.float32([9, 1]), 400) if telling == "weight" else None
    data = TASKS["users"].subjects(Generated(size=420, edges=np.hstack([[users, own], second]), weights=weights))
    fold = Fold("test", users[:320], users[320:])
    found = Trial(data, TARGET, y, Split("random"), [fold], TrainOptions())
    assert found.point(*found.run(ONE_MEMBER["users"])[1:])["auc"] > 0.85


def cliques(posts, camps=True):
    """Eight users share each post and follow each other. With `camps`, two of them also follow into their camp."""
    random, size = np.random.default_rng(0), 8 * posts
    sharers = np.arange(size).reshape(posts, 8)
    edges = [np.stack([sharers.ravel(), np.roll(sharers, shift, axis=1).ravel()]) for shift in (1, 2, 3)]
    for place in (0, 1) if camps else ():
        earlier = np.arange(posts) % 2 + 2 * random.integers(20, size=posts)
        edges.append(np.stack([sharers[:, place], sharers[earlier, 4 + place]]))
    return Generated(size=size, edges=np.hstack(edges), sharers=sharers)


def spreader_trial(tables):
    data = TASKS["users"].subjects(tables)
    posts, of_concern = data.whole.posts, np.arange(len(tables.sharers)) % 2 == 1
    split = SpreaderSplit.of(posts, Split("random"), data.whole.spreading, data.has_evidence)
    data.table = data.table.with_columns(post=pl.Series(split.first_post))
    folds = split.user_folds(Split("random").folds(posts, of_concern.astype(int), 0, 3), of_concern)
    return Trial(data, TARGET, spreader_labels(split.members, of_concern), split, folds[:1], TrainOptions())


def test_validation_holds_out_whole_posts_and_what_their_labels_say_of_other_users():
    tables = cliques(40)
    tables.sharers[1::2, 7] = tables.sharers[::2, 6]  # one user of each regular post also shares a post of concern
    found = spreader_trial(tables)
    split, rows = found.split, np.flatnonzero(found.y >= 0)
    for train, val in split.validation(found.data.table, found.y, rows, 5, 0):
        held = np.isin(tables.sharers, val).any(axis=1)
        assert held.sum() == 8 and not np.isin(tables.sharers[~held], val).any()
        expected = spreader_labels(split.members[~held], (np.arange(40) % 2 == 1)[~held])
        assert (split.labels(found.y, train)[train] == expected[train]).all()
        assert (expected[train] != found.y[train]).any()


def test_the_default_is_not_fooled_by_sharers_who_have_one_label_in_common():
    method = replace(TASKS["users"].method(), members=2)
    (model,), _, _ = spreader_trial(cliques(100, camps=False)).run(method)
    assert np.abs(model.state["validation"]["p"] - 0.5).mean() < 0.15

    found = spreader_trial(cliques(100))
    propagation = found.point(*found.run(TASKS["users"].method("label-propagation"))[1:])["auc"]
    (model,), y_pred, p = found.run(method)
    assert found.point(y_pred, p)["auc"] > propagation - 0.02 > 0.8
    why = explain.explain(model, found.data, int(found.rows[1]))
    assert why["concern"] == pytest.approx(p[1, 1], abs=1e-4) and why["evidence"]


@pytest.mark.parametrize("task", ["users", "sharers"])
def test_new_posts_and_users_are_scored_without_retraining(task):
    later, y = cliques(120), np.arange(120) % 2
    earlier = Generated(size=640, edges=later.edges[:, later.edges.max(axis=0) < 640], sharers=later.sharers[:80])
    before, after = (TASKS[task].subjects(tables) for tables in (earlier, later))
    known, new = (np.arange(80), np.arange(80, 120)) if task == "sharers" else (np.arange(640), np.arange(640, 960, 8))
    y = y if task == "sharers" else y.repeat(8)
    fold = Fold("all", known, known[:0])
    model = Model.fit(ONE_MEMBER[task], before, TARGET, y[known], fold, Split("random"), TrainOptions())
    concern = model.probabilities(after, new)[:, 1]
    assert (concern[y[new] == 1][:, None] > concern[y[new] == 0]).mean() > 0.85
