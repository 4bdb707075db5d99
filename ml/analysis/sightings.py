"""What a picture's sightings say: whether it is one that joins posts, and what speaks against a post that shows it.

A *sighting* is a picture on a post or comment of any dataset, or a known image, which has no `dataset`. It has the
columns `dataset`, `id`, `is_post`, `author`, `at` (if exact), `claim`, `stems`, `picture`, `kind` and `ignored`.
"""

import polars as pl

from fauxward.ml.data.early import MUCH_EARLIER

c = pl.col
EVERYWHERE = {"graphic": 5, "photograph": 20}  # the claims from which it may be a logo, or a site's usual image
UNRELATED = 0.3  # claims are, if no word is in this share of them
SAME_WORDS = 0.7  # the share of the shorter caption's words over which two are not told of as different claims
FEW_CLAIMS = 5
DAYS = (c.at - c.at_other).dt.total_days()
IS_KNOWN = c.dataset.is_null()
CLAIM = pl.coalesce("claim", c.stems.list.sort().list.join(" "))  # before claims are found, those with the same words
IN_TIME = ("at", "dataset", "id")


def of_pictures(seen: pl.DataFrame) -> pl.DataFrame:
    """A row a picture. One that is `ignored` is blank or a logo, or was called one by a person, and joins no posts."""
    posts = seen.filter("is_post").with_columns(claim=CLAIM)
    words = posts.unique(["picture", "claim"]).select("picture", "stems").explode("stems").drop_nulls()
    commonest = words.group_by("picture", "stems").len().group_by("picture").agg(with_commonest_word=c.len.max())
    used = posts.group_by("picture").agg(claims=c.claim.n_unique(), authors=pl.coalesce("author", "id").n_unique())
    pictures = seen.group_by("picture").agg(c("kind", "ignored").first(), known=IS_KNOWN.any(), first_seen=c.at.min())
    pictures = pictures.join(used, "picture", "left").join(commonest, "picture", "left")
    widespread = c.claims >= c.kind.replace_strict(EVERYWHERE, default=0)
    is_a_badge = (c.with_commonest_word < UNRELATED * c.claims) | (3 * c.authors <= c.claims)
    ignored = (c.kind == "blank") | (widespread & is_a_badge & ~c.known).fill_null(False)
    return pictures.select(
        "picture", "kind", "known", "first_seen", c.claims.fill_null(0), c.ignored.fill_null(ignored)
    )


def telling(seen: pl.DataFrame) -> pl.DataFrame:
    """The sightings of pictures that are not ignored."""
    return seen.join(of_pictures(seen).filter(~c.ignored), "picture", "semi")


def against(posts: pl.DataFrame, seen: pl.DataFrame) -> pl.DataFrame:
    """For some sightings on posts: each `reason` that holds, with the `other` sighting that it rests on."""
    in_time = seen.sort(IN_TIME, nulls_last=True)

    def beside(others: pl.DataFrame) -> pl.DataFrame:
        return posts.join(others, "picture", suffix="_other", maintain_order="left_right")

    known = beside(in_time.filter(IS_KNOWN).unique("picture", keep="first"))
    earlier = beside(in_time.unique("picture", keep="first")).filter(c.at - c.at_other >= MUCH_EARLIER)
    captions = in_time.filter(c.claim.is_not_null(), c.stems.list.len() > 1)
    captions = captions.unique(["picture", "claim"], keep="first", maintain_order=True)
    first_two = captions.with_columns(claims=pl.len().over("picture")).group_by("picture").head(2)
    other = beside(first_two).filter(c.claim != c.claim_other, (c.at_other <= c.at).fill_null(True))
    found = {
        "picture_known": known,
        "picture_earlier": earlier,
        "picture_other_claim": other.unique(["id", "picture"], keep="first").filter(_is_another_story()),
    }
    rows = pl.concat(
        pairs.select("id", "picture", "dataset_other", "id_other", reason=pl.lit(reason), days=DAYS)
        for reason, pairs in found.items()
    )
    rows = rows.sort("days", "picture", descending=[True, False], nulls_last=True)
    return rows.unique(["id", "reason"], keep="first")


def _is_another_story() -> pl.Expr:
    """The many short captions of a viral picture fall into many claims, so there one word in common is too much."""
    shared = c.stems.list.set_intersection("stems_other").list.len()
    shorter = pl.min_horizontal(c.stems.list.len(), c.stems_other.list.len())
    return (shorter > 1) & (shared <= pl.when(c.claims > FEW_CLAIMS).then(0).otherwise(SAME_WORDS * shorter))


def labelled_elsewhere(posts: pl.DataFrame, labelled: pl.DataFrame) -> pl.DataFrame:
    """For some sightings on posts, another post with that picture and a `label`; if there is one, of `concern`."""
    firsts = labelled.sort("concern", *IN_TIME, descending=[True, False, False, False], nulls_last=True)
    firsts = firsts.unique(["picture", "dataset", "id"], keep="first", maintain_order=True).group_by("picture").head(2)
    pairs = posts.join(firsts, "picture", suffix="_other", maintain_order="left_right")
    pairs = pairs.filter((c.dataset != c.dataset_other) | (c.id != c.id_other))
    rows = pairs.sort("concern", descending=True, maintain_order=True).unique("id", keep="first")
    return rows.select("id", "picture", "dataset_other", "id_other", "label", "concern")
