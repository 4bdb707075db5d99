"""Match posts to the workspace's fact-checks, and keep what people decide of the matches."""

import getpass

import polars as pl

from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.core.progress import track
from fauxward.core.results.fact_checks import Decided
from fauxward.core.values import Row
from fauxward.graphdb import analyses, fact_checks, library, runs
from fauxward.graphdb import matches as stored_matches
from fauxward.ml.text.links import links_of, normalised
from fauxward.workflows import acting, claiming, labelling, matches, pulling
from fauxward.workflows.subjects import Pulled

c = pl.col
VERSION = 1
LOCK = "analysis-fact-checks"
MOST_ON_A_PAGE = 3  # fact-checks, for a link to the page to say which is meant
UNMOVED = 0.01  # a change of likeness that is not worth writing


def update(workspace: Base, dataset: str) -> int:
    """Match the new and edited posts, or all if the fact-checks have changed. Returns how many got other matches."""
    db = workspace.db
    if not library.revision(db, "fact-checks"):
        return 0
    with workspace.lock(LOCK, dataset):
        stamp, last = db.stamp(dataset), analyses.last_run(db, dataset, stored_matches.ANALYSIS)
        run = {"version": VERSION, "findings": str(library.revision(db, "fact-checks")), **stamp.as_inputs()}
        same_checks = last and (last.get("version"), last.get("findings")) == (VERSION, run["findings"])
        if last and same_checks and runs.outdated(db, dataset, last, stamp, "dataset") == []:
            return 0
        before, checks = matches.stored(workspace, dataset), fact_checks.stored(db)
        cited = _cited(workspace, dataset, checks)
        posts = claiming.worded(workspace, dataset).join(cited.group_by(id="post").agg(cited=pl.len()), "id", "left")
        posts = posts.with_columns(c.digest + c.cited.fill_null(0))  # so that a new citation counts as an edit
        wordless = (
            pulling.posts(workspace, dataset)
            .join(posts, "id", "anti")
            .join(before, left_on="id", right_on="post", how="semi")
        )
        if same_checks and last and last.get("outside") == stamp.outside:
            posts = posts.join(before, left_on=["id", "digest"], right_on=["post", "digest"], how="anti")
        found = _matched(workspace, dataset, posts, checks, cited) if posts.height else before.clear()
        changed = pl.concat([_changed(posts, found, before), wordless.select("id", "node")])
        batches = [*changed.iter_slices(stored_matches.BATCH)] or [changed]
        for batch in track(batches, "Storing matches"):
            with stored_matches.editing(db, dataset, run if batch is batches[-1] else {"findings": None}) as write:
                stored_matches.replace(write, batch, found)
    return changed.height


def _cited(workspace: Base, dataset: str, checks: pl.DataFrame) -> pl.DataFrame:
    """Each `post` and `fact_check` to which it, or a reply under it, links."""
    pages = checks.select(fact_check="id", link=normalised(c.url)).drop_nulls()
    pages = pages.filter(pl.len().over("link") <= MOST_ON_A_PAGE, c.link.str.contains("[/?]"))
    if pages.is_empty():
        return pl.DataFrame(schema={"post": pl.String, "fact_check": pl.String})
    items = acting.items(workspace, dataset)
    links = items.select("post", link=links_of(items["links"], items["text"].fill_null(""))).explode("link")
    return links.join(pages, "link").select("post", "fact_check").unique()


def _matched(
    workspace: Base, dataset: str, posts: pl.DataFrame, checks: pl.DataFrame, cited: pl.DataFrame
) -> pl.DataFrame:
    """A fact-check that its thread cites is likely for a post, however the two are worded."""
    from fauxward.ml.analysis.fact_checks import match

    rejected = matches.decided(workspace, dataset).filter(~c.accepted)
    spare = max(rejected["post"].unique_counts(), default=0)
    vectors = Pulled(workspace, dataset).vector_folder
    rows = match(posts, checks, vectors, matches.NEAREST + spare, workspace.folder("cache") / "fact-checks")
    rows = rows.join(cited.with_columns(cited=True), ["post", "fact_check"], "full", coalesce=True)
    rows = rows.with_columns(c.likeness.fill_null(0).round(3), likely=pl.coalesce("cited", "likely"))
    rows = rows.join(rejected, ["post", "fact_check"], "anti").sort(~c.likely, "rank", "fact_check", nulls_last=True)
    rows = rows.with_columns(rank=1 + pl.int_range(pl.len()).over("post"))
    return rows.filter(c.rank <= matches.NEAREST).join(posts.select("digest", post="id"), "post")


def _changed(posts: pl.DataFrame, found: pl.DataFrame, before: pl.DataFrame) -> pl.DataFrame:
    """Those of the posts whose matches are not as stored."""
    both = found.join(
        before, ["post", "fact_check", "rank", "likely", "digest"], "full", suffix="_before", coalesce=True
    )
    differing = both.filter(((c.likeness - c.likeness_before).abs() > UNMOVED).fill_null(True))
    return posts.join(differing, left_on="id", right_on="post", how="semi").select("id", "node")


def pair(workspace: Base, dataset: str, id: str, fact_check: str) -> tuple[str, str, Row]:
    """Whether the id is of a post or a claim, the id that it leads to, and the fact-check."""
    of = "post"
    if id.startswith(labelling.CLAIM) and id not in pulling.posts(workspace, dataset)["id"]:
        of, id = "claim", claiming.resolve(workspace, dataset, id)
    labelling.locate(workspace, dataset, pl.Series([id]), of)
    if (checks := fact_checks.stored(workspace.db, [fact_check])).is_empty():
        raise InputError(f"There is no fact-check '{fact_check}'. `fauxward fact-checks` lists them.")
    return of, id, checks.row(0, named=True)


def decide(
    workspace: Base, dataset: str, id: str, fact_check: str, by: str | None, *, accepted: bool | None
) -> Decided:
    (of, id, _), by = pair(workspace, dataset, id, fact_check), by or getpass.getuser()
    with workspace.lock(LOCK, dataset):
        earlier = stored_matches.decisions(workspace.db, dataset).filter(of=of, id=id, fact_check=fact_check)
        if accepted is None and earlier.is_empty():
            raise InputError(f"Nobody has accepted or rejected {fact_check} for {id} itself.")
        revives = accepted is not False and not earlier["accepted"].all()  # so its posts are to be matched again
        with stored_matches.editing(workspace.db, dataset, {"findings": None} if revives else {}) as write:
            stored_matches.decide(write, of, id, fact_check, by, accepted=accepted)
    if revives:
        update(workspace, dataset)
    return {
        "dataset": dataset,
        "of": of,
        "id": id,
        "fact_check": fact_check,
        "accepted": accepted,
        "by": by,
        "label": None,
    }
