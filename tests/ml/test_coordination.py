from datetime import UTC, datetime
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import stats

from fauxward.core.tables import TIME
from fauxward.ml.coordination import pairs, seeds
from fauxward.ml.coordination.acts import ACT, acts_of
from fauxward.ml.coordination.groups import find
from fauxward.ml.coordination.log import Log
from fauxward.ml.coordination.tails import log_poisson_tail, log_successes_tail

CASES = Path(__file__).parents[1] / "cases" / "analysis"
MIDNIGHT, DAY = int(datetime(2024, 5, 1, tzinfo=UTC).timestamp()), 86400
SENTENCE = "Ballots were found in the river in Springfield late last night"


def shares(rows):
    """From a user, a post, and seconds after a midnight."""
    rows = [(user, post, None if at is None else (MIDNIGHT + int(at)) * 1000) for user, post, at in rows]
    return pl.DataFrame(rows, {"user": pl.String, "post": pl.String, "at": pl.Int64}, orient="row").cast({"at": TIME})


def items(texts, step=1, **columns):
    rows = shares((f"u{n}", f"i{n:02}", 4007 + n * step) for n in range(len(texts)))
    rows = rows.select("at", id="post", author="user", text=pl.Series(texts, dtype=pl.String), is_post=True)
    return rows.with_columns(**{"links": None, "pictures": None} | {k: pl.Series(v) for k, v in columns.items()})


def share_acts(rows):
    return acts_of(shares(rows), items([]))


def things(rows, kind):
    return acts_of(shares([]), rows).filter(kind=kind)["thing"].to_list()


def ordinary(random, count=3000):
    post, posted = (300 * random.random(count) ** 2).astype(int), random.uniform(0, 30 * DAY, 300)
    user, delay = (800 * random.random(count) ** 2).astype(int), random.lognormal(7, 1.5, count)
    return [(f"u{u}", f"p{p}", posted[p] + d) for u, p, d in zip(user, post, delay, strict=True)]


def campaign(random, members, occasions=6, spread=30, turnout=1.0, name="c"):
    starts = random.uniform(0, 30 * DAY, occasions)
    return [
        (member, f"{name}{n}", start + random.uniform(0, spread))
        for n, start in enumerate(starts)
        for member in members
        if random.random() < turnout
    ]


def accounts(name, count):
    return {f"{name}{n}" for n in range(count)}


def members_of(found):
    return [set(rows["user"]) for rows in found.members.partition_by("group")]


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("name", "occasions"), [("same-link", 1), ("same-words", 2)])
def test_accounts_that_post_or_reply_in_step_are_a_group(name, occasions):
    rows = pl.read_csv(CASES / f"{name}.csv", try_parse_dates=True)
    found = find(acts_of(shares([]), rows.with_columns(at=pl.col("created_at").cast(TIME), links=None, pictures=None)))
    assert members_of(found) == [accounts("sock", 12)]
    assert found.groups.select("accounts", "occasions", "window", "median_gap").rows() == [(12, occasions, 5, 1)]
    assert set(found.members["occasions"]) == {occasions}
    assert {"link", "words"} <= set(found.acts["kind"])


def test_links_are_normalised():
    texts = ["See https://www.Bad.example/Story/?utm_source=x&b=2&a=1#top.", "(http://bad.example/Story?a=1&b=2)", None]
    rows = items(
        [*texts, "https://t.co/a https://cut.exa…"], links=[None, [], ["bad.example/Story?b=2&a=1"], ["b.example"]]
    )
    assert things(rows, "link") == ["bad.example/Story?a=1&b=2"] * 3 + ["b.example"]


def test_words_are_the_same_whoever_is_mentioned_and_stock_replies_are_no_acts():
    texts = [
        f"@ann @bob @cy {SENTENCE}",
        f"@dee {SENTENCE.upper()} https://t.co/x",
        "My soup needs more salt than yours",
    ]
    stock = ["wow", "@a @b @c @d thank you!!", "转发微博", "[哈哈][泪][吃惊][赞][鼓掌]", f"真的吗//@ann:{SENTENCE}"]
    assert things(items(texts + stock), "words") == ["i00", "i00", "i02"]


def test_pictures_and_runs_of_hashtags_are_acts():
    rows = items(["#Stop the #Count", "#alone #1", None], pictures=[None, ["a", "b"], []])
    assert things(rows, "hashtags") == ["#stop #count"]
    assert things(rows, "picture") == ["a", "b"]


@pytest.mark.parametrize(
    "time",
    [
        lambda post: None,
        lambda post: post * DAY,
        lambda post: post * DAY - 5.5 * 3600,
        lambda post: post * DAY + 3600 * post,
        lambda post: 45296,
    ],
    ids=["unknown", "dates", "dates in India", "hours", "the time of collection"],
)
def test_times_that_are_too_coarse_never_count(time):
    acts = share_acts((f"u{user}", f"p{post}", time(post)) for user in range(12) for post in range(12))
    assert acts.schema == ACT
    assert acts.is_empty()
    assert find(acts).groups.is_empty()


def test_times_to_the_minute_count_but_never_as_seconds(random):
    rows = ordinary(random) + campaign(random, sorted(accounts("bot", 10)), spread=5)
    found = find(share_acts((user, post, at // 60 * 60) for user, post, at in rows))
    assert members_of(found) == [accounts("bot", 10)]
    assert found.groups.select("window", "median_gap").rows() == [(60, 60)]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.sampled_from("abcde"), st.sampled_from("xyz"), st.integers(1, 59)), min_size=1, max_size=30),
    st.integers(0, 60),
    st.sampled_from([3, 1000]),
)
def test_the_pair_search_agrees_with_brute_force(rows, window, batch):
    log = Log.of(share_acts(rows))
    with patch.object(pairs, "BATCH", batch):
        first, second = map(np.concatenate, zip(*pairs.close_pairs(log, window), strict=True))
    wanted = [
        [i, j]
        for (i, a), (j, b) in combinations(enumerate(rows), 2)
        if a[0] != b[0] and a[1] == b[1] and abs(a[2] - b[2]) <= window
    ]
    assert sorted(map(sorted, zip(log.row[first], log.row[second], strict=True))) == sorted(wanted)


def test_a_crowd_takes_linear_work_and_is_no_group(random):
    acts = share_acts((f"u{n}", "viral", at) for n, at in enumerate(random.uniform(100, 160, 5000)))
    assert sum(len(first) for first, _ in pairs.close_pairs(Log.of(acts), 60, seeds.NEAREST)) <= 5000 * seeds.NEAREST
    assert find(acts).groups.is_empty()


def test_tails_agree_with_scipy():
    count, expected = np.array([1, 3, 8, 40]), np.array([0.01, 0.5, 1, 2])
    assert log_poisson_tail(count, expected) == pytest.approx(stats.poisson.logsf(count - 1, expected), abs=0.01)
    assert log_successes_tail(4, np.full(9, 0.2)) == pytest.approx(stats.binom.logsf(3, 9, 0.2))


def test_campaigns_are_found_apart_with_their_evidence_whatever_the_order(random):
    large, active = accounts("bot", 50), {f"u{n}" for n in range(5, 11)}
    rows = campaign(random, sorted(large), 8, 600, 0.8) + campaign(random, sorted(active), 7, 15, name="d")
    acts = share_acts(ordinary(random) + rows)
    found = find(acts)
    assert members_of(found) == [large, active]
    assert found.groups.select("group", "occasions").rows() == [(0, 8), (1, 7)]
    assert found.groups["window"][0] >= 180 and found.groups["window"][1] <= 20
    assert found.groups["log10_chance"].is_sorted() and found.groups["expected"].max() < 0.01
    assert set(found.acts.filter(group=1)["thing"]) == accounts("d", 7)
    assert found.acts.filter(group=1)["at"].is_sorted()
    again = find(acts.sample(fraction=1, shuffle=True, seed=1))
    for table in "members", "groups", "acts":
        assert_frame_equal(getattr(found, table), getattr(again, table), check_exact=True)


@pytest.mark.parametrize(("size", "background"), [(6, 0), (30, 0), (1500, 3000)])
def test_a_campaign_that_is_most_of_the_log_does_not_hide_itself(random, size, background):
    rows = ordinary(random, background) + campaign(random, sorted(accounts("bot", size)))
    assert members_of(find(share_acts(rows))) == [accounts("bot", size)]


def test_an_account_in_two_campaigns_goes_with_one_and_both_are_found(random):
    first, second = accounts("a", 12) | {"both"}, accounts("b", 6)
    rows = campaign(random, sorted(first), 9) + campaign(random, sorted(second | {"both"}), name="d")
    assert members_of(find(share_acts(ordinary(random) + rows))) == [first, second]


def test_the_same_post_again_is_another_occasion(random):
    rows = [(f"bot{n}", "story", 1000 + 900 * time + n) for n in range(8) for time in range(14)]
    assert find(share_acts(ordinary(random) + rows)).groups.select("accounts", "occasions").rows() == [(8, 14)]


def test_a_thread_shared_in_one_sitting_is_one_occasion(random):
    rows = [(user, f"part{n}", 1007 + 2 * n) for user in ("ann", "bob") for n in range(9)]
    assert find(share_acts(ordinary(random) + rows)).groups.is_empty()


def test_fans_are_no_group_but_those_in_step_among_them_are(random):
    posted = random.uniform(0, 30 * DAY, 25)
    fans = [(f"fan{n}", post) for n in range(120) for post in range(25) if random.random() < 0.4]
    rows = ordinary(random) + [(fan, f"star{n}", posted[n] + random.exponential(1200)) for fan, n in fans]
    assert find(share_acts(rows)).groups.is_empty()
    rows += [(f"bot{n}", f"star{post}", posted[post] + 900 + n) for n in range(5) for post in range(10)]
    assert members_of(find(share_acts(rows))) == [accounts("bot", 5)]


def test_the_same_words_once_are_a_group_only_if_sudden():
    assert find(acts_of(shares([]), items([SENTENCE] * 10))).groups["accounts"].to_list() == [10]
    assert find(acts_of(shares([]), items([SENTENCE] * 10, step=250))).groups.is_empty()
