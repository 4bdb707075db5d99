"""Which fact-checks are nearest to each post, and which of them very probably concern it."""

from pathlib import Path

import numpy as np
import polars as pl

from fauxward.ml import shipped
from fauxward.ml.linalg import batches, unit
from fauxward.ml.pretrained import ENGLISH
from fauxward.ml.text.encoders import cleaned
from fauxward.ml.text.transformer import Transformer

c = pl.col
LIKELY = 0.6
MATCHES = pl.Schema(
    {
        "post": pl.String(),
        "fact_check": pl.String(),
        "rank": pl.Int64(),
        "likeness": pl.Float64(),
        "likely": pl.Boolean(),
    }
)


def match(posts: pl.DataFrame, checks: pl.DataFrame, vector_folder: Path | None, nearest: int = 5) -> pl.DataFrame:
    """The `nearest` fact-checks of each post that has words."""
    posts = posts.filter(cleaned(posts["text"]).str.replace_all("http", "").str.contains(r"\w"))
    if posts.is_empty() or checks.is_empty():
        return MATCHES.to_frame()
    encoder, centre = Transformer(ENGLISH, vector_folder), shipped.english_centre()
    ours, theirs = (unit(encoder.encode(cleaned(each)) - centre) for each in (posts["text"], checks["claim"]))
    found = []
    for rows in batches(np.arange(posts.height), 512):
        alike = ours[rows] @ theirs.T
        best = np.argsort(-alike, axis=1)[:, :nearest]
        columns = {
            "post": posts["id"].gather(np.repeat(rows, best.shape[1])),
            "fact_check": checks["id"].gather(best.ravel()),
            "rank": np.tile(np.arange(best.shape[1]) + 1, len(rows)),
            "likeness": np.take_along_axis(alike, best, 1).ravel().clip(0, 1),
        }
        found.append(pl.DataFrame(columns))
    return pl.concat(found).with_columns(likely=c.likeness >= LIKELY).cast(MATCHES)
