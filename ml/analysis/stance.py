"""Each reply's stance, and how sure the model is of it. A reply that it cannot read has none."""

from collections.abc import Sequence

import polars as pl

from fauxward.core.classes import STANCES
from fauxward.ml.analysis.analysis import Analysis, Findings


def _compute(tables: Findings, ids: Sequence[str] | None) -> pl.DataFrame:
    from fauxward.ml.features.stance import probabilities

    threads = tables.threads(ids)
    p = probabilities(threads, tables.vector_folder)
    sureness = pl.Series(p.max(axis=1), dtype=pl.Float64).fill_nan(None).round(3).clip(0, 0.999)  # 1 is a person's
    likeliest = pl.Series(STANCES).gather(p.argmax(axis=1))
    return threads.comments.select(
        "id", stance=pl.when(sureness.is_not_null()).then(likeliest), stance_probability=sureness
    )


ANALYSIS = Analysis(
    "stance",
    version=1,
    of="comment",
    depends_on="thread",
    columns=pl.Schema({"stance": pl.String(), "stance_probability": pl.Float64()}),
    compute=_compute,
    choices={"stance": STANCES},
)
