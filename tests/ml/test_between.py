"""Evidence between posts. The data is generated, so the figures show no more than that."""

import numpy as np
import polars as pl
import pytest
import torch
from in_memory import InMemory, trial
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score
from torch_geometric.nn import APPNP

from fauxward import demo
from fauxward.ml import explain
from fauxward.ml.data.threads import ThreadData
from fauxward.ml.features.posts import find_neighbours
from fauxward.ml.methods.comments import METHOD
from fauxward.ml.model import Model
from fauxward.ml.nn import post_network
from fauxward.ml.state import TrainOptions
from fauxward.ml.validation.calibration import levelled
from fauxward.ml.validation.splits import Fold, Split, choose_split

c = pl.col
IS_POST = c.parent_id.is_null()


def data_of(table):
    data = ThreadData.of(InMemory(table).threads(None))
    data.groups += ("post", "other posts")
    return data


def fitted(table, **options):
    found = trial("comments", table)
    rows = np.flatnonzero(found.y >= 0)
    chosen = TrainOptions(encoder="lsa", **options)
    model = Model.fit(METHOD, found.data, found.target, found.y, Fold("", rows, rows[:0]), found.split, chosen)
    model.state["vocabulary"] = found.data.fit_vocabulary(rows)
    return model


@pytest.fixture(scope="module")
def table():
    return demo.threads(160)


@pytest.fixture(scope="module")
def model(table):
    return fitted(table)


def test_pagerank_is_pygs_appnp():
    torch.manual_seed(0)
    x, edge_index, weights = torch.randn(9, 3), torch.randint(9, (2, 30)), torch.rand(30)
    adjacency = post_network.transitions(edge_index, weights, 9)
    matrix = adjacency @ torch.eye(9)
    torch.testing.assert_close(matrix.sum(dim=1), torch.ones(9))
    target, source = matrix.nonzero().T
    theirs = APPNP(post_network.HOPS, post_network.TELEPORT, normalize=False)
    expected = theirs(x, torch.stack([source, target]), matrix[target, source])
    torch.testing.assert_close(post_network.pagerank(adjacency, x), expected)
    assert post_network.PostNetwork(3, 2)(x, edge_index).shape == (9, 2)


def test_a_post_with_no_replies_gains_from_the_replies_to_its_claim():
    """A story's words are its own, so those of the training stories tell nothing of the others."""

    def stories(seed):
        table = demo.threads(600, seed).with_columns(c.label.forward_fill(), thread=c.id.str.head(8))
        story = pl.format(f"{seed}x{{}}y{{}}", c.label.str.head(1), c.thread.str.tail(2).str.to_integer() % 25)
        return table.with_columns(text=pl.when(IS_POST).then(pl.format("{} on {}z", story, story)).otherwise("text"))

    new = stories(1).filter(IS_POST | (c.thread > "post-099"))
    data = data_of(new)
    rows = np.flatnonzero(~data.has_evidence & data.table["label"].is_not_null().to_numpy())
    model, truth = fitted(stories(0)), data.table["label"].gather(rows) == "fauxtography"
    scores = model.scores(data)[rows]
    assert scores["caveat"].count() < 25 and roc_auc_score(truth, scores["concern"]) > 0.85
    assert roc_auc_score(truth, model.probabilities(data, rows, "other posts")[:, 0]) < 0.7


def test_without_the_post_a_model_is_blind_to_it(table, model):
    other = table.with_columns(text=pl.when(IS_POST).then(c.text.shuffle(0)).otherwise("text"))
    blind = fitted(table, with_post=False)
    assert (blind.depends_on, model.depends_on) == ("thread", "posts")
    assert blind.scores(data_of(table)).equals(blind.scores(data_of(other)))
    assert not model.scores(data_of(table)).equals(model.scores(data_of(other)))


@pytest.mark.parametrize("moment", ["1h", "2024-03-22T12:00"])
def test_an_earlier_moment_uses_no_later_post(moment, table, model):
    thread_start = c.created_at.first().over(c.id.str.head(8))
    before = table.filter(thread_start <= pl.datetime(2024, 3, 22, 12, time_zone="UTC"))
    alone, among = (model.scores(data_of(each).at(moment, keep_posts=False)) for each in (before, table))
    assert 40 < alone.height < 100
    np.testing.assert_allclose(
        alone["concern"], among.join(alone, "id", "semi", maintain_order="left")["concern"], atol=1e-4
    )


def test_an_explanation_has_the_stored_score_and_cites_posts_of_the_same_story(table, model):
    data = data_of(table)
    row = data.table["text"].str.contains("(?i)shark").arg_true()[0]
    why = explain.explain(model, data, row, model.graph(data))
    assert why["concern"] == pytest.approx(model.scores(data)["concern"][row], abs=1e-5)
    assert why["other_posts"] and "shark" in why["other_posts"][0]["text"].lower()
    assert data.table["id"][row] not in [each["id"] for each in why["other_posts"]]
    assert why["feature_groups"]["other posts"]["share"] > 0


@pytest.mark.parametrize("split", [Split("random"), Split("time"), Split("group", "author"), Split("group", "claim")])
def test_a_split_keeps_each_claim_on_one_side(split, table):
    found = trial("comments", table)
    posts = found.data.table.with_columns(claim=(pl.int_range(pl.len()) % 40).cast(pl.String))
    for fold in split.folds(posts, found.y, 0):
        assert not set(posts["claim"].gather(fold.train)) & set(posts["claim"].gather(fold.test))


def test_levelling_halves_an_events_excess_and_keeps_its_order():
    odds = np.append(np.linspace(1, 3, 5000), np.linspace(-1, 1, 5000))
    p, events = np.column_stack([expit(-odds), expit(odds)]), np.repeat([1, 2], 5000)
    found = logit(levelled(p, events, np.log([0.5, 0.5]))[:, 1])
    np.testing.assert_allclose(found, odds - (events == 1), atol=0.02)
    so_far = levelled(p, events, np.log([0.5, 0.5]), pl.Series(range(10_000)))
    np.testing.assert_allclose(so_far[:100], levelled(p[:100], events[:100], np.log([0.5, 0.5]), pl.Series(range(100))))


def test_forty_labels_are_all_tested_on_by_default(table):
    found = trial("comments", table)
    posts = found.data.table.with_columns(event=None, claim=(pl.int_range(pl.len()) % 25).cast(pl.String))
    few = np.where(np.cumsum(found.y >= 0) <= 40, found.y, -1)
    split = choose_split(posts, few, None, None, "post")
    assert (str(split), sum(len(fold.test) for fold in split.folds(posts, few, 0))) == ("unseen claim", 40)


def test_posts_with_one_picture_or_fact_check_are_joined_unless_the_picture_is_an_old_one():
    posts = (
        InMemory(demo.threads(5))
        .posts()
        .with_columns(
            text=pl.Series(["alpha", "bravo", "charlie", "delta", "echo"]),
            created_at=pl.datetime(
                pl.Series([2019, 2024, 2024, 2024, 2024]), 1, pl.Series([1, 1, 2, 3, 4]), time_zone="UTC"
            ),
            pictures=pl.Series([["picture-1"], ["picture-1"], ["picture-1"], None, None]),
            checked_by=pl.Series([None, None, None, ["f1"], ["f1"]]),
        )
    )
    vectors = np.zeros((5, 4), np.float16)
    assert np.transpose(find_neighbours(posts, vectors).weights.nonzero()).tolist() == [[1, 2], [2, 1], [3, 4], [4, 3]]
    earlier = find_neighbours(posts, vectors, earlier_only=True)
    assert np.transpose(earlier.weights.nonzero()).tolist() == [[2, 1], [4, 3]]
