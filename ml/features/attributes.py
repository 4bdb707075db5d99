"""Users' attributes as numbers."""

import numpy as np
import polars as pl

from fauxward.core.tables import Array
from fauxward.ml.data.users import attribute_names
from fauxward.ml.state import State

c = pl.col
CATEGORIES = 8  # the commonest values of a text attribute
WIDE = 100  # with more attributes than this, they are taken for a bag of words


def is_bag_of_words(users: pl.DataFrame) -> bool:
    return sum(users[name].dtype != pl.String for name in attribute_names(users)) > WIDE


def _number(users: pl.DataFrame, name: str) -> pl.Expr:
    if name not in users:
        return pl.repeat(None, pl.len(), dtype=pl.Float32)
    return (c(name).dt.epoch("d") - 10_000 if users[name].dtype.is_temporal() else c(name)).cast(
        pl.Float32, strict=False
    )


def fit_attributes(users: pl.DataFrame, rows: Array) -> State:
    """Scales and categories come from the training rows, except that a bag of words is left as it is."""
    names = attribute_names(users)
    numeric = [name for name in names if users[name].dtype != pl.String]
    sample = users[rows]
    categories = {
        name: sample[name].drop_nulls().value_counts(name="n").filter(c.n >= 5).sort("n", name, descending=True)[name]
        for name in names
        if name not in numeric
    }
    state: State = {
        "numeric": numeric,
        "categories": {name: top[:CATEGORIES].to_list() for name, top in categories.items()},
    }
    if is_bag_of_words(users):
        return state
    x = _raw(state, sample)
    known = np.ma.masked_invalid(x)
    mean, std = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    return state | {"mean": mean.astype(np.float32), "scale": np.where(std > 1e-6, std, 1).astype(np.float32)}


def _raw(state: State, users: pl.DataFrame) -> Array:
    numbers = (_number(users, name) for name in state["numeric"])
    columns = [number.sign() * number.abs().log1p() for number in numbers]
    for name, values in state["categories"].items():
        text = c(name).cast(pl.String) if name in users else pl.repeat(None, pl.len(), dtype=pl.String)
        columns += [(text == value).cast(pl.Float32) for value in values]
    if not columns:
        return np.zeros((users.height, 0), np.float32)
    return users.select(column.alias(str(number)) for number, column in enumerate(columns)).to_numpy(
        order="c", writable=True
    )


def transform_attributes(state: State, users: pl.DataFrame) -> Array:
    """A missing value is the mean, so that its absence teaches nothing."""
    x = _raw(state, users)
    return np.nan_to_num(((x - state["mean"]) / state["scale"]).clip(-6, 6) if "mean" in state else x, copy=False)
