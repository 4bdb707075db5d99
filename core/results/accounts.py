"""Coordinated groups, clusters and spreaders."""

from typing import TYPE_CHECKING, TypedDict

from fauxward.core.values import Row

if TYPE_CHECKING:
    import polars as pl


class Coordination(TypedDict):
    """Each of the `groups` has its `users`, and its `evidence` in a sentence. `limits` says what was not tested."""

    dataset: str
    total: int
    groups: list[Row]
    caveat: str
    limits: list[str]


class Group(TypedDict):
    """`occasions` are the times that it acted together, and `claims` those whose posts it then wrote or shared."""

    dataset: str
    group: Row
    caveat: str
    members: list[Row]
    occasions: list[Row]
    claims: list[Row]
    acts: "pl.DataFrame"


class Clusters(TypedDict):
    """`edges` says which kind the graph's are; None if it has none."""

    dataset: str
    edges: str | None
    total: int
    clusters: list[Row]


class Spreaders(TypedDict):
    """A claim is of concern for an account if a post that it wrote or shared has a label of `concern`."""

    dataset: str
    target: str
    concern: list[str]
    total: int
    spreaders: list[Row]


def carrier(row: Row) -> str:
    """One who brought a claim into a cluster, in words."""
    how = "posted it" if row["from_cluster"] is None else f"shared it from cluster {row['from_cluster']}"
    return f"{row['user']} {how}"
