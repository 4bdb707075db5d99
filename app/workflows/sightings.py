"""Where each picture has been seen, in all datasets, as tables through the cache. No torch."""

import polars as pl

from fauxward.base import Base
from fauxward.core.tables import EXACT_TIME, TEXTS
from fauxward.core.values import Json
from fauxward.graphdb import analyses, images, library, pictures
from fauxward.ml.analysis import sightings
from fauxward.workflows import labelling, pulling

c = pl.col
SIGNS = pl.Schema(
    {
        "id": pl.String(),
        "pictures": TEXTS,
        "picture_known": pl.Boolean(),
        "picture_earlier": pl.Int64(),
        "picture_other_claim": pl.Boolean(),
    }
)
LABELLED = pl.Schema({"id": pl.String(), "picture_labelled": pl.String(), "picture_of_concern": pl.Boolean()})


def _version(workspace: Base, dataset: str, linked: int | None) -> tuple[object, ...]:
    return linked, library.revision(workspace.db, "pictures"), analyses.numbers(workspace.db, dataset, "claims")


def in_dataset(workspace: Base, dataset: str) -> pl.DataFrame:
    """A row for each image that a post or comment shows. Its `picture` is null until images have been grouped."""
    db = workspace.db

    def pull() -> Json:
        from fauxward.ml.text.particulars import stems

        rows = images.sightings(db, dataset).join(pictures.placed(db), "image", "left", maintain_order="left")
        rows = rows.join(pulling.claims(workspace, dataset)["id", "claim"], "id", "left", maintain_order="left")
        rows = rows.with_columns(dataset=pl.lit(dataset), at=EXACT_TIME, stems=stems(c.text))
        return {"rows": rows.drop("created_at", "time_estimated")}

    version = _version(workspace, dataset, images.revisions(db).get(dataset))
    rows: pl.DataFrame = workspace.cache.get(dataset, "sightings", pull, version=version)["rows"]
    return rows


def everywhere(workspace: Base) -> pl.DataFrame:
    """Those of all datasets that have a picture, and the known images, whose `text` is their note."""
    known = images.known(workspace.db).join(pictures.placed(workspace.db), "image")
    known = known.rename({"note": "text", "date": "at"}).with_columns(id="image", is_post=False)
    nothing = pl.DataFrame(
        schema={"stems": TEXTS} | dict.fromkeys(("dataset", "post", "author", "address", "claim"), pl.String())
    )
    shown = [in_dataset(workspace, dataset) for dataset in images.revisions(workspace.db)]
    return pl.concat([nothing, known, *shown], how="diagonal").drop_nulls("picture")


def signs(workspace: Base, dataset: str) -> pl.DataFrame:
    """SIGNS, for the posts with a picture that is not ignored. They depend on every dataset that has images."""
    if dataset not in (revisions := images.revisions(workspace.db)):
        return SIGNS.to_frame()

    def compute() -> Json:
        seen = sightings.telling(everywhere(workspace))
        posts = seen.filter("is_post", dataset=dataset)
        rows = posts.group_by("id").agg(pictures=c.picture.unique().sort())
        found = (
            sightings.against(posts, seen)
            .group_by("id")
            .agg(
                picture_known=(c.reason == "picture_known").any(),
                picture_earlier=c.days.filter(c.reason == "picture_earlier").first(),
                picture_other_claim=(c.reason == "picture_other_claim").any(),
            )
        )
        return {"rows": rows.join(found, "id", "left").sort("id")}

    version = [(workspace.db.stamp(name).revision, _version(workspace, name, each)) for name, each in revisions.items()]
    rows: pl.DataFrame = workspace.cache.get(dataset, "picture signs", compute, version=version)["rows"]
    return rows


def labelled(workspace: Base) -> pl.DataFrame:
    """The sightings on posts, once for each `label` that the post has, with whether that is of `concern`."""
    found = []
    for dataset in images.revisions(workspace.db):
        targets = [each for each in labelling.targets(workspace, dataset) if each["of"] == "post"]
        concern = pl.any_horizontal(
            False, *((c.target == each["target"]) & c.label.is_in(each["concern"]) for each in targets)
        )
        given = (
            labelling.current(workspace, dataset)
            .filter(of="post")
            .select("id", "target", "source", "by", label="class")
        )
        found.append(in_dataset(workspace, dataset).filter("is_post").join(given.with_columns(concern=concern), "id"))
    return pl.concat(found)


def of_posts(workspace: Base, dataset: str) -> pl.DataFrame:
    """The `signs` with LABELLED, which are not cached, since every label may change them."""
    if (rows := signs(workspace, dataset)).is_empty():
        return rows.join(LABELLED.to_frame(), "id")
    posts = rows.select("id", dataset=pl.lit(dataset), picture="pictures").explode("picture")
    found = sightings.labelled_elsewhere(posts, labelled(workspace))
    found = found.select("id", picture_labelled="label", picture_of_concern="concern")
    return rows.join(found, "id", "left", maintain_order="left")
