"""One post, or one user, in full. Nothing here needs torch."""

import polars as pl

from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.core.results.labels import Target
from fauxward.core.results.review import Judgements, Post, User
from fauxward.core.statements import WORDING, Statement, statement, stored
from fauxward.graphdb import clusters, labels, scores
from fauxward.graphdb.read import people
from fauxward.ml.analysis import spreaders
from fauxward.workflows import (
    audit,
    findings,
    groups,
    labelling,
    matches,
    pictures,
    reasons,
    resolver,
    review,
    spreading,
)

c = pl.col
MOST_SHARERS = 300


def _judgements(
    workspace: Base, dataset: str, of: str, id: str, node: int, model: str | None, target: str | None
) -> Judgements:
    """The subject's `score`, all its `scores` and `labels`. Targets that await its blind label show no score."""
    run = resolver.resolve(workspace, dataset, of, model, target)
    shown = [each for each in resolver.runs(workspace, dataset) if each["in_use"] and each["of"] == of]
    if model and run:
        shown.append(run)
    hidden = {each["target"] for each in shown if audit.prediction(workspace, dataset, each, id)}
    history = [each for each in scores.history(workspace.db, node) if each["target"] not in hidden]
    score, stale = resolver.in_history(run, history), review.staleness(workspace, dataset, run)
    own_caveats = [stored(score["caveat"], [id])] if score and score["caveat"] else []
    given = labels.history(workspace.db, dataset, id, node)
    return {
        "target": run["target"] if run else labelling.target_of(workspace, dataset, of, target),
        "score": score,
        "stale": stale["text"] if stale else None,
        "caveats": review.caveats(run, stale) + own_caveats if score else [],
        "random": run is not None and run["target"] in hidden,
        "scores": history,
        "labels": given,
        "disputed": labelling.disagreements(given),
    }


def post(workspace: Base, dataset: str, id: str, model: str | None, target: str | None) -> Post:
    thread = findings.threads(workspace, dataset, [id])
    if thread.posts.is_empty():
        raise InputError(f"The dataset {dataset} has no post '{id}'.")
    row = findings.of_one(workspace, dataset, thread)
    found = row.row(0, named=True)
    about = thread.posts.row(0, named=True) | {
        name: found[name] for name in ("comments", "missing", "priority", "reasons")
    }
    has_claim = found["typicality"] is not None
    about |= {"claim": found["claim"] if has_claim else None, "denies_claim": found["denies"]}
    node = about.pop("node")
    sharers, follows = people.sharers(workspace.db, node, MOST_SHARERS)
    return {
        "post": about,
        "reasons": reasons.of_post(workspace, dataset, row, thread),
        "images": pictures.of_post(workspace, dataset, id) if about["media"] else [],
        "fact_checks": matches.of_one(workspace, dataset, "post", id),
        "comments": thread.comments.drop("post"),
        "sharers": sharers,
        "follows": follows,
        **_judgements(workspace, dataset, "post", id, node, model, target),
    }


def user(workspace: Base, dataset: str, id: str, model: str | None = None, target: str | None = None) -> User:
    node = labelling.locate(workspace, dataset, pl.Series([id]), "user")[1][0]
    of_posts = next((each for each in labelling.targets(workspace, dataset) if each["of"] == "post"), None)
    acts = people.activity(workspace.db, node, of_posts["target"] if of_posts else None)
    done = [_act(act, rows, of_posts) for act in people.ACTS if (rows := acts.filter(c.act == act)).height]
    profile = people.profile(workspace.db, node)
    found = _judgements(workspace, dataset, "user", id, node, model, target)
    spread = spreading.claims_of(workspace, dataset, labelling.target_of(workspace, dataset, "post", None), [id])
    record = next(spreaders.records(spread).drop("user").iter_rows(named=True), None)
    is_scored = found["score"] and found["score"]["predicted"]
    rests_on = pl.select(spreading.basis(workspace, dataset, pl.lit(id))).item() if is_scored else None
    group = groups.tables(workspace, dataset)["groups"].filter(c.users.list.contains(id))
    return {
        **profile,
        "id": id,
        "evidence": [each["text"] for each in done],
        "reasons": done,
        "activity": acts,
        "record": record and record | {"text": spreading.sentence(record)},
        "spread": spread.drop("user").sort(~c.of_concern, "at", "post", nulls_last=True),
        "cluster": profile["properties"].get(clusters.property_of(workspace.db, dataset)),
        "group": next(iter(groups.listed(group)), None),
        "rests_on": rests_on,
        "rests_on_neighbours": rests_on == WORDING["neighbours"],
        **found,
    }


def _act(act: str, posts: pl.DataFrame, target: Target | None) -> Statement:
    """What a user wrote, shared or replied to, and how those posts were labelled."""
    count, reviewed = f"{posts.height:,} post{'s' * (posts.height > 1)}", posts["label"].drop_nulls()
    if not target or reviewed.is_empty():
        return statement("acts", posts["id"], act=act, posts=count)
    return statement(
        "reviewed_acts",
        posts["id"],
        act=act,
        posts=count,
        reviewed=len(reviewed),
        of_concern=int(reviewed.is_in(target["concern"]).sum()),
        classes=" or ".join(target["concern"]),
    )
