"""Generated datasets as the tables that Neo4j would give, so that ml is tested without it."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from helpers import network_tables

from fauxward.core.tables import PROFILE, Network, Threads, conform, positions
from fauxward.core.trees import climb
from fauxward.graphdb.read.threads import COMMENT, POST
from fauxward.ml.evaluation.trial import Trial
from fauxward.ml.model import Target
from fauxward.ml.state import TrainOptions
from fauxward.ml.tasks import TASKS
from fauxward.ml.validation.splits import Split

c = pl.col


def as_pulled(rows, columns):
    rows = conform(rows.with_row_index("node"), pl.Schema({name: kind for name, (_, kind) in columns.items()}))
    return rows.with_columns(c(pl.Boolean).fill_null(False))


@dataclass
class InMemory:
    """`table` is a plain threads table; without one, the posts are those of `network_tables`."""

    table: pl.DataFrame | None = None
    images_only = with_post = False
    vector_folder = None

    def posts(self):
        if self.table is None:
            return as_pulled(network_tables()["posts"], POST)
        return as_pulled(self.table.filter(c.parent_id.is_null()).rename({"group": "event"}), POST)

    def threads(self, ids):
        posts, comments = self.posts(), as_pulled(self.table.filter(c.parent_id.is_not_null()), COMMENT)
        parent = positions(comments["parent_id"], pl.concat([posts["id"], comments["id"]]))
        root, depth = (each[posts.height :] for each in climb(np.append(np.full(posts.height, -1), parent)))
        return Threads(posts, comments.with_columns(post=root, depth=depth, parent=(parent - posts.height).clip(-1)))

    def network(self, *, interactions, weights=False):
        users, edges = network_tables()["users"], network_tables()["edges"]
        ends = pl.DataFrame({end: positions(edges[end], users["id"]) for end in ("source", "target")})
        ends = ends.unique().filter(c.source != c.target).sort("source", "target")
        starts = np.searchsorted(ends["source"], np.arange(users.height + 1))
        return Network(conform(users.drop("label").with_row_index("node"), PROFILE), starts, ends["target"].to_numpy())

    def spreading(self, posts, users):
        wrote = posts.select(user="author", post="id", wrote=True)
        rows = pl.concat([wrote, network_tables()["shares"].with_columns(wrote=False)])
        rows = rows.unique(["user", "post"], keep="first", maintain_order=True)
        places = {"post": positions(rows["post"], posts["id"]), "user": positions(rows["user"], users["id"])}
        return rows.with_columns(**places, delay=pl.lit(None, pl.Int64)).sort("post", maintain_order=True)

    def replying(self, posts, users):
        return pl.DataFrame(schema={"post": pl.Int64, "user": pl.Int64})

    def claims(self):
        return pl.DataFrame(schema={"id": pl.String, "claim": pl.String, "denies": pl.Boolean})


def trial(task, table=None, split=("random",), labels=None):
    """The first class in alphabetical order is of concern."""
    data = TASKS[task].subjects(InMemory(table))
    labels = data.table["label"] if labels is None else labels
    classes = labels.drop_nulls().unique().sort()
    y, split = positions(labels, classes), Split(*split)
    target = Target("label", classes.to_list(), [classes[0]])
    return Trial(data, target, y, split, split.folds(data.table, y, 0), TrainOptions(encoder="lsa"))
