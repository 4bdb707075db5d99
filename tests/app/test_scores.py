"""There is one score for a post and a target, the same everywhere, and it goes only when that is asked for."""

import itertools
import os
from contextlib import suppress

import numpy as np
import polars as pl
import pytest
from helpers import cli, cli_json, declare, rows, threads
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from fauxward import DatabaseError, InputError, Workspace
from fauxward.core.files import remove
from fauxward.graphdb.read import saved_queries
from fauxward.workflows import predicting, resolver

c = pl.col
EXAMPLES = int(os.environ.get("FAUXWARD_EXAMPLES", "5"))  # of the stateful test
QUICK = {"method": "tfidf", "evaluate": False}


def shown(home, dataset, folder, **whose):
    """The scores by id, after checking that the queue, the export, a post's page and Cypher agree on them."""
    cypher = f"{saved_queries.SCORES} WHERE s.concern IS NOT NULL RETURN target, n.id, s.concern"
    marked = rows(home, cypher, dataset=dataset)  # first, since the other readers would mend the marks
    found = home.queue(dataset, state="all", copies=False, limit=1000, **whose)
    scores = {item["id"]: item["concern"] for item in found["items"] if item["concern"] is not None}
    home.export(dataset, folder / "a.parquet", what="posts", **whose)
    assert dict(pl.read_parquet(folder / "a.parquet").select("id", "concern").drop_nulls().rows()) == scores
    if "model" not in whose:
        assert {id: score for target, id, score in marked if target == found["target"]} == scores
    for id in sorted(scores)[:2]:
        post = home.post(id, dataset, **whose)
        assert post["random"] or post["score"]["concern"] == scores[id]
    return scores


@pytest.fixture
def scored(load, home, name):
    """This test's dataset, scored by version 1 of a model of the same name."""
    load(threads(72).write_csv())
    home.train("comments", name, name, **QUICK)
    home.score(name, name)
    return home


def test_one_more_post_costs_no_score(scored, load, name, tmp_path):
    before = shown(scored, name, tmp_path)
    load("id,parent_id,text\nnew,,hello\nreply,new,This is fake\n")
    assert shown(scored, name, tmp_path) == before and len(before) == 72
    assert "changed" in scored.queue(name)["stale"]
    assert scored.score(name, name, changed=True, output=tmp_path / "a.csv")["scored"] == 1
    assert len(shown(scored, name, tmp_path)) == pl.read_csv(tmp_path / "a.csv").height == 73
    load("source,target\na,b\n")
    assert scored.score(name, name, changed=True)["scored"] == 0 and not scored.queue(name)["stale"]


def test_the_version_in_use_gives_the_score(scored, name, tmp_path):
    first = shown(scored, name, tmp_path)
    card = scored.train("comments", name, name, method="fauxbuster", evaluate=False)
    assert (card["version"], card["in_use"], card["promoted"]) == (2, 1, False) and "too few new" in card["reason"]
    assert not scored.score(f"{name}@2", name)["in_use"]
    scored.score(f"{name}@2", name, images_only=True)
    scored.score(name, name, as_of="1h")
    second = shown(scored, name, tmp_path, model=f"{name}@2")
    assert shown(scored, name, tmp_path) == first != second
    for version, expected in ((2, second), (1, first)):
        scored.models(f"{name}@{version}", promote=True)
        assert shown(scored, name, tmp_path) == expected
    scored.train("comments", name, name, method="same", evaluate=False, promote=True)
    assert scored.queue(name)["run"]["version"] == 3 and len(shown(scored, name, tmp_path)) == 72


def test_another_model_takes_over_only_when_chosen_and_never_once_deleted(scored, name, tmp_path):
    first, other = shown(scored, name, tmp_path), f"{name}-other"
    scored.train("comments", name, other, method="fauxbuster", evaluate=False)
    assert "fauxward use" in scored.score(other, name)["note"] and shown(scored, name, tmp_path) == first
    assert cli_json(scored, "use", other, "-d", name)["targets"] == ["label"]
    scored.score(name, name)
    assert shown(scored, name, tmp_path) == shown(scored, name, tmp_path, model=other) != first
    scored.models(other, delete=True)
    assert shown(scored, name, tmp_path) == first
    assert rows(scored, "MATCH (r:ScoreRun|PendingScoreRun {model: $m}) RETURN r", m=other) == []
    scored.train("comments", name, other, **QUICK)
    scored.models(name, delete=True)
    scored.train("comments", name, name, **QUICK)
    assert shown(scored, name, tmp_path) == {} and scored.export(name, tmp_path / "case.html")["rows"] == 10


def test_each_target_has_its_own_score_and_pruning_keeps_it(scored, load, name, tmp_path, monkeypatch):
    first = shown(scored, name, tmp_path)
    load("post_id,label\n" + "".join(f"post-{n:03},{('yes', 'no')[n % 2]}\n" for n in range(20)), target="b")
    assert (scored.queue(name, target="b")["target"], shown(scored, name, tmp_path, target="b")) == ("b", {})
    with pytest.raises(InputError, match="has not scored the target b"):
        scored.queue(name, model=name, target="b")
    card = scored.train("comments", name, name, target="b", **QUICK)
    assert not card["promoted"] and "differs in its target" in card["reason"]
    scored.score(f"{name}@2", name)
    for target in ("b", "c"):
        scored.write_scores(f"{name}-own", name, "comments", ["post-000"], [[0.4, 0.6]], ["no", "yes"], target=target)
    scored.query("MATCH (r:ScoreRun {dataset: $d}) SET r.at = r.at - duration('P9D')", {"d": name}, write=True)
    monkeypatch.setenv("FAUXWARD_KEEP_SCORES_DAYS", "7")
    Workspace(scored.path).score(f"{name}@2", name)
    assert shown(scored, name, tmp_path) == first
    assert shown(scored, name, tmp_path, target="b") == shown(scored, name, tmp_path, target="c") == {"post-000": 0.6}
    assert scored.models(f"{name}-own", delete=True)["score_runs"] == 2


def test_deleting_a_version_deletes_no_other(scored, name):
    for _ in range(2):
        scored.train("comments", name, name, **QUICK)
    scored.score(f"{name}@2", name)
    with pytest.raises(InputError, match="version in use"):
        scored.models(f"{name}@1", delete=True)
    with pytest.raises(InputError, match="no version"):
        scored.models(f"{name}@", delete=True)
    assert cli_json(scored, "models", f"{name}@2", "--delete") == {"deleted": f"{name}@2", "score_runs": 1}
    assert (scored.models(name)["versions"], scored.queue(name)["run"]["version"]) == ([1, 3], 1)


def test_a_run_that_scores_nothing_fails_and_replaces_nothing(scored, load, name, tmp_path):
    before = shown(scored, name, tmp_path)
    with pytest.raises(InputError, match="could score nothing"):
        scored.score(name, name, as_of="0")
    load("id,text\np,alone\n", dataset=f"{name} bare")
    done = cli(scored, "score", name, "-d", f"{name} bare")
    assert done.returncode == 1 and "no comments" in done.stderr and shown(scored, name, tmp_path) == before


def test_posts_erased_during_scoring_pass_their_scores_to_no_other(scored, load, name, monkeypatch):
    def interrupted(*arguments):
        found = compute(*arguments)
        meanwhile()
        # Whether Neo4j reuses the internal ids at once is up to it, so the worst case is made sure of.
        nodes = [row[0] for row in rows(scored, "MATCH (p:Post {dataset: $d}) RETURN id(p)", d=f"{name} other")]
        return found.with_columns(node=pl.when(c.id < "post-002").then(nodes[0]).otherwise("node"))

    def meanwhile():
        scored.forget(name, post="post-000")
        scored.forget(name, post="post-001")
        load(threads(2).write_csv(), dataset=f"{name} other")

    compute = predicting.scores_of
    monkeypatch.setattr(predicting, "scores_of", interrupted)
    assert scored.score(name, name)["scored"] == 70
    meanwhile = lambda: scored.forget(name, all=True)  # noqa: E731, F811
    with pytest.raises(DatabaseError, match="was erased"):
        scored.score(name, name)
    assert rows(scored, "MATCH (n {dataset: $d})-[:SCORED]->() RETURN n.id", d=f"{name} other") == []


def test_what_cannot_be_relied_on_orders_no_queue_and_sends_no_alert(demo, load, name):
    table = threads(60)
    noise = pl.Series(np.random.default_rng(1).choice(["fake", "real"], table.height))
    load(table.with_columns(label=pl.when(c.parent_id.is_null()).then(noise)).write_csv())
    load("id,parent_id,text\nforeign,,x\nf1,foreign,这张照片是假的大家不要相信\n")
    by_priority = demo.queue(name, state="all", limit=100)["items"]
    assert "did not beat chance" in demo.train("comments", name, name, method="tfidf")["unreliable"]
    demo.score(name, name)
    found = demo.queue(name, state="all", limit=100)
    assert found["order"] == "priority" and found["unreliable"]
    assert [item["id"] for item in found["items"]] == [item["id"] for item in by_priority]
    assert demo.query(saved_queries.BUILT_IN["Unreviewed high scores"], {"dataset": name})["rows"] == []
    assert demo.score("demo", name, output=demo.path / "scores.csv")["too_little_evidence"] == 1
    demo.use("demo", name)
    last = demo.queue(name, state="all", limit=100)["items"][-1]
    assert (last["id"], last["flagged"], last["predicted"] is None) == ("foreign", False, False)
    steps = ",".join(f'{{step = "alert", model = "{m}", threshold = 0.0, file = "{name}{m}"}}' for m in (name, "demo"))
    declare(demo, name, steps)
    assert [step["alerts"] for step in demo.jobs_run(name)["steps"]] == [0, 60]


def test_random_items_are_blind_and_audit_one_model(demo, load, name):
    load(threads(60, labelled=False).write_csv())
    demo.score("demo", name)
    truth = {item["id"]: item for item in demo.queue(name, state="all", limit=60)["items"]}
    first = next(item for item in cli_json(demo, "queue", "-d", name)["items"] if item["random"])
    assert (first["concern"], first["predicted"], first["flagged"]) == (None, None, False)
    assert [cli_json(demo, "post", first["id"], "-d", name)[key] for key in ("random", "score", "scores")] == [
        True,
        None,
        [],
    ]
    other, drawn = {"fauxtography": "genuine", "genuine": "fauxtography"}, []
    for _ in range(30):
        item = demo.queue(name, limit=1)["items"][0]
        drawn += [item["id"]] * item["random"]
        right = truth[item["id"]]["predicted"]
        demo.label(item["id"], other[right] if len(drawn) == 2 else right, name, new_class=True)
    audit = demo.queue(name)["audit"]
    assert drawn[0] == first["id"] and demo.post(first["id"], name)["score"]
    assert (audit["model"], audit["count"], audit["of"], audit["too_few"]) == ("demo@1", 2, 3, True)
    demo.score("demo-ensemble", name)
    assert demo.queue(name, model="demo-ensemble")["audit"] is None


def test_the_saved_queries_give_the_right_answers(load, home, name):
    def answer(title):
        return rows(home, saved_queries.BUILT_IN[title], dataset=name)

    said = "Snopes has a page about this very picture"
    load(
        "id,parent_id,author,created_at,text,label,group,links\n"
        "p1,,ann,2024-01-01T10:00:00,one,fake,storm,https://a.example\n"
        "p2,,bob,2024-01-01T10:00:30,two,fake,fire,https://a.example\n"
        "p3,,cy,2024-01-01T12:00:00,three,,fire,https://a.example\n"
        + "".join(f"c{n},p1,u{n},,{said},,,\n" for n in range(3))
    )
    load("user,post,created_at\nann,p2,2024-01-01T11:00\n")
    load("source,target\nann,cy\nbob,cy\n")
    for model, p in (("first", [[0.9, 0.1], [0.2, 0.8], [0.7, 0.3]]), ("second", [[0, 1]] * 3)):
        home.write_scores(f"{name}-{model}", name, "comments", ["p1", "p2", "p3"], p, ["fake", "real"])
    assert answer("Unreviewed high scores") == [("p3", 0.7, "three", "label", f"{name}-first")]
    assert [row[:4] for row in answer("Where the model and a label disagree")] == [("p2", "fake", "real", 0.2)]
    assert answer("Earliest sharers") == [("ann", None, 1)]
    assert [row[:3] for row in answer("The same link within a minute")] == [("https://a.example", "ann", "bob")]
    assert [(row[0], sorted(row[2])) for row in answer("Bridges between events")] == [("ann", ["fire", "storm"])]
    assert answer("Repeat spreaders of posts of concern") == [("label", "ann", 2, 2)]
    assert sorted(row[1] for row in answer("Replies that cite a fact-check")) == ["c0", "c1", "c2"]
    assert answer("The same words from many accounts") == [(said, 3, 1)]
    assert answer("Most followed accounts")[0] == ("cy", None, 2)
    assert len(answer("The busiest thread, as a graph")) == 3 and len(saved_queries.BUILT_IN) == 10


def test_after_any_steps_every_cached_answer_equals_the_uncached(fresh, tmp_path):
    posts, models, numbers = (
        st.sampled_from([f"p{n}" for n in range(6)]),
        st.sampled_from(["a", "b"]),
        itertools.count(),
    )
    people, classes = st.sampled_from(["ann", "bob"]), st.sampled_from(["fake", "real"])
    uncached = Workspace(fresh.path)
    uncached.cache.folder = tmp_path / "uncached"

    def answers(home, dataset):
        queues = [home.queue(dataset, state=state, limit=50) for state in ("all", "unreviewed", "new", "disputed")]
        tables = home.labels(dataset), home.overview(dataset), resolver.table(home, dataset, queues[0]["run"])
        return queues, home.stats(dataset), [table.sort("id").rows() for table in tables]

    class Analyst(RuleBasedStateMachine):
        def attempt(self, action, *arguments, **options):
            with suppress(InputError):  # such as a post that has been erased
                action(*arguments, **options)

        def load(self, text):
            (tmp_path / "a.csv").write_text(text)
            self.attempt(fresh.ingest, tmp_path / "a.csv", self.dataset)

        @initialize()
        def start(self):
            for dataset in fresh.datasets():
                fresh.forget(dataset, all=True)
            for model in fresh.store.names():
                fresh.models(model, delete=True)
            self.dataset, self.backup = f"run{next(numbers)}", None
            lines = (
                f"p{n},,u{n},post {n},{('fake', 'real')[n % 2]}\nc{n},p{n},u{n + 1},{('hoax', 'nice')[n % 2]},\n"
                for n in range(4)
            )
            self.load("id,parent_id,author,text,label\n" + "".join(lines))
            self.train("a", None, 0)
            self.score("a", "", False)

        @rule(
            post=posts,
            words=st.sampled_from(["hoax", "nice", "[deleted]"]),
            reply=st.integers(0, 7),
            whole=st.booleans(),
        )
        def load_more(self, post, words, reply, whole):
            self.load(
                f"id,parent_id,author,text\nc{reply},{post},u{reply},{words}\n" + f"{post},,,post {words}\n" * whole
            )

        @rule(user=st.integers(0, 3), name=people)
        def rename(self, user, name):
            self.load(f"user_id,name\nu{user},{name}\n")

        @rule(post=posts, cls=classes, by=people)
        def label(self, post, cls, by):
            self.attempt(fresh.label, post, cls, self.dataset, by=by)

        @rule(post=posts, by=people)
        def undo(self, post, by):
            self.attempt(fresh.undo, post, self.dataset, by=by)

        @rule(model=models, promote=st.sampled_from([None, True]), seed=st.integers(0, 1))
        def train(self, model, promote, seed):
            self.attempt(fresh.train, "comments", self.dataset, model, promote=promote, seed=seed, **QUICK)

        @rule(model=models, version=st.sampled_from(["", "first"]), changed=st.booleans())
        def score(self, model, version, changed):
            self.attempt(fresh.score, self.named(model, version), self.dataset, changed=changed)

        @rule(
            model=models, version=st.sampled_from(["", "first", "last"]), action=st.sampled_from(["promote", "delete"])
        )
        def manage(self, model, version, action):
            self.attempt(fresh.models, self.named(model, version), **{action: True})

        @rule(model=models)
        def choose(self, model):
            self.attempt(fresh.use, model, self.dataset)

        @rule(post=posts, user=st.sampled_from([None, "u0", "u1", "u2"]))
        def forget(self, post, user):
            self.attempt(fresh.forget, self.dataset, user=user, post=None if user else post)

        @rule()
        def back_up(self):
            self.backup = fresh.db_backup(tmp_path / "backup.zip")["file"]

        @precondition(lambda self: self.backup)
        @rule()
        def restore(self):
            fresh.db_restore(self.backup, overwrite=True)

        def named(self, model, version):
            known = fresh.store.versions(model)
            return f"{model}@{known[0 if version == 'first' else -1]}" if version and known else model

        @invariant()
        def the_cache_changes_no_answer(self):
            shown(fresh, self.dataset, tmp_path)
            remove(uncached.cache.folder)
            assert answers(fresh, self.dataset) == answers(uncached, self.dataset)

    run_state_machine_as_test(Analyst, settings=settings(max_examples=EXAMPLES, stateful_step_count=16))
