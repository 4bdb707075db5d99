"""Pictures for reading: the list, one in full, a post's, and those like a file. Only the last needs torch."""

from pathlib import Path
from urllib.parse import quote

import polars as pl

from fauxward.base import Base
from fauxward.core.errors import InputError, choose
from fauxward.core.images import BadImageError, upright
from fauxward.core.results.pictures import ORDERS, Picture
from fauxward.core.values import Json, Row
from fauxward.graphdb import images, pictures
from fauxward.ml.analysis import sightings as finding
from fauxward.ml.data.early import MUCH_EARLIER
from fauxward.workflows import findings, imaging, picturing, quoting, sightings

c = pl.col
MOST_LISTED, MOST_THREADS = 500, 100
SIGHTING = ("dataset", "id", "post", "author", c.at.alias("created_at"), "text", "claim", "picture", "image")
KEYS = {
    "signs": (~c.known, c.old_posts == 0, c.recaptioned_posts == 0, -c.posts),
    "posts": (-c.posts,),
    "claims": (-c.claims,),
    "new": (-c.first_seen_here.dt.epoch(),),
}
SEARCHES = {  # by an image's address, and by uploading its file
    "Google Lens": ("https://lens.google.com/uploadbyurl?url={}", "https://images.google.com/"),
    "TinEye": ("https://tineye.com/search?url={}", "https://tineye.com/"),
    "Bing": (
        "https://www.bing.com/images/search?view=detailv2&iss=sbi&q=imgurl:{}",
        "https://www.bing.com/visualsearch",
    ),
    "Yandex": ("https://yandex.com/images/search?rpt=imageview&url={}", "https://yandex.com/images/"),
}


def _searches(address: str | None) -> dict[str, str]:
    """Links to the public reverse-image searches. Nothing is sent until a person follows one."""
    if address and address.lower().startswith(("http://", "https://")):
        return {name: by_address.format(quote(address, safe="")) for name, (by_address, _) in SEARCHES.items()}
    return {name: by_upload for name, (_, by_upload) in SEARCHES.items()}


def _summed_up(seen: pl.DataFrame) -> pl.DataFrame:
    """A row a picture, over the whole workspace. Its `image` and `caption` are those of its earliest sighting."""
    firsts = (
        seen.sort(finding.IN_TIME, nulls_last=True)
        .group_by("picture")
        .agg(
            c.image.first(),
            caption=c.text.drop_nulls().first(),
            first_dataset=c.dataset.first(),
            images=c.image.n_unique(),
            posts=pl.struct("dataset", "id").filter("is_post").n_unique().cast(pl.Int64),
            datasets=c.dataset.drop_nulls().unique().sort(),
        )
    )
    rows = finding.of_pictures(seen).join(firsts, "picture").cast({"claims": pl.Int64})
    return rows.select(pl.exclude("picture"), id="picture").select("id", pl.exclude("id"))


def table(workspace: Base, dataset: str, order: str = "signs") -> pl.DataFrame:
    """Those that the dataset's posts or comments show. `old_posts` and `recaptioned_posts` count its own posts."""
    choose("order of pictures", order, ORDERS)
    seen = sightings.everywhere(workspace)
    seen = seen.join(seen.filter(dataset=dataset), "picture", "semi")
    telling = finding.telling(seen)
    counts = (
        finding.against(telling.filter("is_post", dataset=dataset), telling)
        .group_by(id="picture")
        .agg(
            old_posts=(c.reason == "picture_earlier").sum(), recaptioned_posts=(c.reason == "picture_other_claim").sum()
        )
    )
    here = seen.filter(dataset=dataset).group_by(id="picture").agg(first_seen_here=c.at.min())
    rows = _summed_up(seen).join(here, "id").join(counts, "id", "left")
    rows = rows.with_columns(c("old_posts", "recaptioned_posts").fill_null(0))
    return rows.sort("ignored", *KEYS[order], "id", nulls_last=True)


def of_dataset(workspace: Base, dataset: str) -> pl.DataFrame:
    """A row for each image of a post or of a `comment` under it, and for each address that gave none."""
    seen = sightings.everywhere(workspace)
    had = seen.filter(dataset=dataset).drop("kind", "ignored").join(finding.of_pictures(seen), "picture")
    lacking = images.addresses(workspace.db, dataset).filter(c.image.is_null())
    lacking = lacking.with_columns(c.problem.fill_null("it has not been fetched"))
    rows = pl.concat([had, lacking], how="diagonal").with_columns(comment=pl.when(~c.is_post).then("id"))
    shown = "post", "image", "picture", "comment", "address", "kind", "ignored", "known", "first_seen", "problem"
    return rows.sort("post", "comment", "address").select(shown)


def of_posts(workspace: Base, dataset: str, ids: pl.Series) -> list[Row]:
    """The pictures on some posts, but for ignored ones: first those that were seen much earlier, then the commonest."""
    signs = sightings.signs(workspace, dataset).filter(c.id.is_in(ids.implode()))
    if signs.is_empty():
        return []
    seen = sightings.everywhere(workspace).filter(c.picture.is_in(signs["pictures"].explode().implode()))
    own = seen.filter(c.id.is_in(ids.implode()), dataset=dataset)
    here = own.group_by("picture").agg(posts_here=c.id.n_unique().cast(pl.Int64), first_seen_here=c.at.min())
    rows = _summed_up(seen).join(here, left_on="id", right_on="picture")
    rows = rows.with_columns(much_earlier=(c.first_seen_here - c.first_seen >= MUCH_EARLIER).fill_null(False))
    return rows.sort(~c.known, ~c.much_earlier, -c.posts_here, "id").to_dicts()


def of_post(workspace: Base, dataset: str, id: str) -> list[Row]:
    """For each address in its `media`: the image and its `picture`, or the `problem`, or neither if not yet fetched."""
    rows = images.addresses(workspace.db, dataset, pl.Series([id])).select("address", "image", "problem").to_dicts()
    found: dict[str, Row] = {}
    if had := [row["image"] for row in rows if row["image"]]:
        seen = sightings.everywhere(workspace)
        own = seen.filter(c.image.is_in(had))
        about = {row["id"]: row for row in _summed_up(seen.join(own, "picture", "semi")).to_dicts()}
        found = {image: about[picture] for image, picture in own["image", "picture"].unique().iter_rows()}
    return [row | {"picture": found.get(row["image"]), "searches": _searches(row["address"])} for row in rows]


def against(workspace: Base, dataset: str, id: str) -> dict[str, Row]:
    """By the kind of reason, the other sighting of one of a post's pictures that it rests on."""
    shown = sightings.signs(workspace, dataset).filter(id=id)["pictures"].explode()
    seen = sightings.everywhere(workspace).filter(c.picture.is_in(shown.implode()))
    own = seen.filter(dataset=dataset, id=id)
    labelled = finding.labelled_elsewhere(own, sightings.labelled(workspace)).with_columns(
        reason=pl.lit("picture_labelled")
    )
    found = pl.concat([finding.against(own, seen), labelled], how="diagonal")
    found = found.select("reason", "picture", dataset="dataset_other", id="id_other")
    rows = found.join(seen, ["picture", "dataset", "id"], nulls_equal=True).select("reason", *SIGHTING)
    return {row.pop("reason"): row for row in rows.to_dicts()}


def picture(workspace: Base, id: str) -> Picture:
    id = picturing.resolve(workspace, id)
    seen = sightings.everywhere(workspace).filter(picture=id).sort(finding.IN_TIME, nulls_last=True)
    if seen.is_empty():
        raise InputError(f"Nothing shows {id} any more.")
    once = seen.drop_nulls("dataset").unique(["dataset", "id"], keep="first", maintain_order=True)
    given = (
        sightings.labelled(workspace).filter(picture=id).unique(["dataset", "id", "target"]) if once.height else None
    )
    first = c("id", "post", "text").first(), c.at.first().alias("created_at")
    claims = once.drop_nulls("claim").group_by("dataset", "claim", maintain_order=True).agg(*first, posts=pl.len())
    same_words = c.text.str.replace_all(r"http\S+|\W", "").str.to_lowercase().alias("words")
    by_words = once.drop_nulls("text").group_by(same_words, maintain_order=True)
    captions = by_words.agg(c("dataset", "claim").first(), *first, posts=pl.len()).drop("words")
    files = seen.group_by("image", maintain_order=True).agg(
        address=c.address.sort_by(
            ~c.address.str.contains("(?i)^https?://"), nulls_last=True, maintain_order=True
        ).first(),
        shown=c.dataset.count(),
        first_seen=c.at.min(),
    )
    return {
        "picture": _summed_up(seen).row(0, named=True),
        "earliest": next(seen.drop_nulls("at").select(SIGHTING).iter_rows(named=True), None),
        "known": seen.filter(finding.IS_KNOWN).select("image", "verdict", "url", note="text", date="at").to_dicts(),
        "claims": claims.head(MOST_LISTED).to_dicts(),
        "captions": captions.head(MOST_LISTED).to_dicts(),
        "labels": [] if given is None else _labels(given),
        "replies": _replies(workspace, once.filter("is_post")),
        "images": [row | {"searches": _searches(row["address"])} for row in files.head(MOST_LISTED).to_dicts()],
    }


def _labels(given: pl.DataFrame) -> list[Row]:
    """Counts of the labels of the posts that show it, each with the earliest such post."""
    key = "dataset", "target", "label", "source", "by"
    counts = given.sort(finding.IN_TIME, nulls_last=True).group_by(key).agg(posts=pl.len(), post=c.id.first())
    return counts.sort(-c.posts.cast(pl.Int64), *key).head(MOST_LISTED).to_dicts()


def _replies(workspace: Base, posts: pl.DataFrame) -> list[Row]:
    """Those under the posts that say that a picture is old or edited."""
    found = []
    for (dataset,), own in posts.group_by("dataset", maintain_order=True):
        doubted = findings.each_thread(workspace, str(dataset)).join(own, "id", "semi").filter(c.old_picture > 0)
        threads = findings.threads(
            workspace, str(dataset), doubted.top_k(MOST_THREADS, by="old_picture")["id"].to_list()
        )
        found += (
            quoting.ranked(threads).filter("old_picture").select(*quoting.QUOTE, dataset=pl.lit(dataset)).to_dicts()
        )
    return found[:MOST_LISTED]


def like(workspace: Base, file: Path | bytes, limit: int) -> list[Json]:
    """The pictures nearest to an image file, which is not kept. Those that are the `same` come first."""
    from fauxward.ml.images.pictures import search

    try:
        query = upright(file if isinstance(file, bytes) else file.read_bytes())
    except BadImageError as error:
        raise InputError(f"The file cannot be searched for: {error}.") from error
    if not workspace.has_store or (placed := pictures.placed(workspace.db)).is_empty():
        return []
    found = search(
        query, placed["image"].to_list(), imaging.store_of(workspace), imaging.cache_of(workspace), 4 * limit
    )
    found = found.join(placed.select("image", id="picture"), "image").sort("same", "likeness", descending=True)
    found = found.unique("id", keep="first", maintain_order=True).head(limit).drop("image")
    seen = sightings.everywhere(workspace).filter(c.picture.is_in(found["id"].implode()))
    return found.join(_summed_up(seen), "id", maintain_order="left").to_dicts()
