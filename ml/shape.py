"""Statistics of whole threads."""

import numpy as np
import polars as pl

from fauxward.core.tables import Array
from fauxward.ml.threads import ThreadData

c = pl.col


def thread_shape(data: ThreadData) -> Array:
    """Size, the shape of the reply tree, pace, and the mean of each comment feature except likes."""

    def build() -> Array:
        doubts = data.texts.doubts[data.text_of]
        counts, polarity = data.feature("counts"), data.feature("polarity")
        blank = counts[:, :1] == 0
        each = [counts, polarity, np.abs(polarity), data.places, blank, doubts & ("counts" not in data.without)]
        replies = np.bincount(data.parent + 1, minlength=len(data.post) + 1)[1:] * ("graph" not in data.without)
        minutes, known = data.feature("timing").T
        comments = data.comments.select("post", "author", depth=data.places[:, 1], replies=replies)
        comments = comments.with_columns(minutes=pl.when(pl.Series(known > 0)).then(minutes))
        spread = comments.group_by("post").agg(
            c.depth.max(),
            (c.replies.max() / pl.len()).alias("hub"),
            (c.replies > 0).mean(),
            (c.author.n_unique() / pl.len()),
            *(c.minutes.quantile(share).alias(str(share)) for share in (0, 0.25, 0.5, 0.9)),
        )
        columns = np.zeros((len(data), spread.width - 1))
        columns[spread["post"]] = spread.drop("post").fill_null(0).to_numpy()
        return np.column_stack([np.log1p(data.sizes), columns, data.mean(np.hstack(each, dtype=np.float32))])

    return data.latest("shape", (data.without,), build)
