"""Stances, claims and the graph of posts, on invented texts."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from in_memory import InMemory

from fauxward.core.classes import STANCES
from fauxward.ml import shipped
from fauxward.ml.analysis import claims
from fauxward.ml.features import likeness, stance
from fauxward.ml.features.posts import find_neighbours
from fauxward.ml.linalg import unit

START = datetime(2024, 5, 1, tzinfo=UTC)
SHARK = "A shark is swimming on the flooded motorway"
DEBUNK = "FALSE: the photo of a shark on the motorway is fake"


def posts_of(texts, minutes=None):
    times = [START + timedelta(minutes=each) for each in minutes or range(len(texts))]
    table = pl.DataFrame({"id": [f"p{row}" for row in range(len(texts))], "text": texts, "created_at": times})
    return InMemory(table.with_columns(parent_id=None, group=None)).posts()


def stance_of_last(post, *replies):
    """Each reply answers the one before."""
    ids = [str(row) for row in range(len(replies) + 1)]
    table = pl.DataFrame({"id": ids, "parent_id": [None, *ids[:-1]], "text": [post, *replies], "group": "any"})
    p = stance.probabilities(InMemory(table).threads(None), None)[-1]
    return None if np.isnan(p[0]) else STANCES[p.argmax()]


@pytest.mark.parametrize(
    ("thread", "expected"),
    [
        ((SHARK, "This is fake, the shadows are all wrong"), "deny"),
        ((SHARK, "That never happened. You invented it"), "deny"),
        ((SHARK, "This is not fake. I was there"), "support"),
        ((SHARK, "Do you have a source for this?"), "query"),
        ((SHARK, "I hope everyone gets home before dark"), "comment"),
        ((SHARK, "This is fake", "no, it's real"), "support"),
        ((SHARK, "This is fake", "Exactly"), "deny"),
        ((DEBUNK, "I knew it was fake news"), "support"),
        ((DEBUNK, "No, it's real"), "deny"),
        (("Police arrest a man with a fake gun", "RT @news: Police arrest a man with a fake gun"), "support"),
        ((SHARK, "Das ist doch nicht wahr, völlig gefälscht"), None),
        (("鲨鱼在高速公路上游泳", "假的"), None),
        ((SHARK, "@ann @bob"), None),
    ],
)
def test_a_reply_is_read_beside_its_post_and_its_parent(thread, expected):
    assert stance_of_last(*thread) == expected


def test_claims_go_by_meaning_and_by_what_is_counted_and_a_debunk_sits_with_its_claim():
    groups = {
        "shark": [SHARK, "Shark spotted in the floodwater on the motorway!", "There's a SHARK on the motorway", DEBUNK],
        "dead": ["Shooting at the mall: 12 dead", "Twelve people killed in mall shooting", "Mall shooting kills 12"],
        "unhurt": ["Shooting at the mall: no one hurt", "Nobody was injured in the mall shooting, police say"],
        "bridge": ["The harbour bridge is closed to traffic", "Harbour bridge closed, traffic is being diverted"],
        "denied": ["The harbour bridge is not closed to traffic"],
        "cake": ["My grandmother's lemon cake won a prize"],
        "moon": ["The moon landing was a hoax"],
    }
    posts = posts_of([text for texts in groups.values() for text in texts])
    truth = [name.replace("denied", "bridge") for name, texts in groups.items() for _ in texts]
    found = claims.assign(claims.likeness_of(posts, None), np.full(posts.height, -1))
    assert len(set(zip(truth, found, strict=True))) == len(set(truth)) == len(set(found))
    assert posts["text"].filter(claims.denies(posts.with_columns(claim=found))).to_list() == [DEBUNK, *groups["denied"]]


def test_a_claim_that_is_itself_a_negation_is_not_denied_by_saying_so():
    texts = ["President: no survivors expected in the crash", "No survivors in the crash, the president says"] * 2
    texts += ["The president says there are no survivors in the crash"]
    assert not claims.denies(posts_of(texts).with_columns(claim=0)).any()


def test_a_few_foreign_posts_are_not_one_claim_for_being_foreign():
    english = [f"The council has closed the {what} for the day" for what in ("pool", "park", "hall")] * 8
    foreign = ["Вечерок с новым мультфильмом, очень понравилось", "今日だったの知らなかった、観られるっぽいよかった"]
    found = claims.assign(claims.likeness_of(posts_of(english + foreign), None), np.full(26, -1))
    assert found[-1] != found[-2] and not set(found[-2:]) & set(found[:-2])


def topical(topics, seed=0):
    """Posts whose vectors and words are their topic's, with some noise; a topic of -1 has no text."""
    random, topics = np.random.default_rng(seed), np.array(topics)
    vectors = unit(np.eye(64)[topics] + 0.02 * random.normal(size=(len(topics), 64))) * (topics >= 0)[:, None]
    texts = [f"t{topic}a t{topic}b" if topic >= 0 else None for topic in topics]
    return posts_of(texts, random.permutation(len(topics)).tolist()), vectors.astype(np.float16)


@given(st.lists(st.integers(-1, 9), min_size=1, max_size=40), st.integers(0, 40))
def test_later_posts_join_their_claims_and_move_no_earlier_one(topics, first):
    posts, vectors = topical(topics)
    earlier = claims.assign(likeness.Likeness.of(posts[:first], vectors[:first]), np.full(len(topics[:first]), -1))
    found = claims.assign(likeness.Likeness.of(posts, vectors), np.append(earlier, np.full(len(topics[first:]), -1)))
    assert (found[:first] == earlier).all() and ((found < 0) == (np.array(topics) < 0)).all()
    assert len(set(zip(topics, found, strict=True))) == len(set(topics)) == len(set(found))


def test_many_posts_are_compared_in_blocks_that_keep_like_posts_together(monkeypatch):
    monkeypatch.setattr(likeness, "BLOCK", 150)
    topics = [*range(40)] * 15
    alike = likeness.Likeness.of(*topical(topics))
    blocks = list(alike.blocks(np.arange(len(topics))))
    assert max(map(len, blocks)) <= 150 and sorted(np.concatenate(blocks)) == list(range(len(topics)))
    assert len(set(claims.assign(alike, np.full(len(topics), -1)))) == 40


@given(st.lists(st.integers(0, 3), min_size=2, max_size=25))
def test_a_graph_of_earlier_posts_is_the_same_whatever_comes_later(topics):
    posts, vectors = topical(topics)
    early = np.flatnonzero(posts["created_at"] < posts["created_at"].median())
    whole = find_neighbours(posts, vectors, earlier_only=True)[early]
    alone = find_neighbours(posts[early], vectors[early], earlier_only=True)
    np.testing.assert_allclose(whole.weights.toarray(), alone.weights.toarray(), atol=1e-4)
    np.testing.assert_allclose(whole.closeness, alone.closeness, atol=1e-4)


def test_the_shipped_weights_are_small_and_hold_no_words_or_ids():
    assert sum(path.stat().st_size for path in shipped.FOLDER.rglob("*.safetensors")) < 10**7
    for name in shipped.STARTERS:
        state, card = shipped.state(name), json.loads((shipped.FOLDER / name / "1/card.json").read_bytes())
        assert (shipped.FOLDER / name / "1/state.json").read_text().count("$column") == 1
        assert state["trained_on"].is_empty() and not card["typical_words"]
        assert set(card["about"]) == {"learnt_from", "tested", "fails"}
