"""A graph for Gephi."""

from pathlib import Path

import numpy as np
import polars as pl

from fauxward.core.errors import InputError
from fauxward.export.selection import Selection
from fauxward.workflows import clustering, groups, pulling, review

c = pl.col
MOST_EDGES = 5_000_000  # Gephi gives up long before


def write(selection: Selection, path: Path) -> int:
    from fauxward.output.graphfiles import write_graph

    return write_graph(*_graph(selection), path)


def write_groups(selection: Selection, path: Path) -> int:
    """The members of the coordinated groups, each with an edge to every thing that it acted on with the others."""
    from fauxward.output.graphfiles import write_graph

    acts = selection.acts().with_columns(target=c.kind + " " + c.thing)
    users = selection.groups().select("group", "known", id="user", kind=pl.lit("user"))
    things = acts.unique("target", keep="first").select("kind", id="target")
    nodes = pl.concat([users, things], how="diagonal").with_columns(label=None)
    return write_graph(nodes, acts.select("target", "kind", source="user", at=c.at.dt.to_string("iso")), path)


def _graph(selection: Selection) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The reply trees; or the follower graph, for users and where there are no comments."""
    shown = ("id", "text", "predicted", "concern", "label")
    if selection.subject != "users" and (comments := selection.comments()).height:
        posts = selection.posts().select(*shown, "author", "likes", kind=pl.lit("post"))
        nodes = pl.concat(
            [posts, comments.select("id", "text", "author", "likes", kind=pl.lit("comment"))], how="diagonal"
        )
        members = groups.tables(selection.workspace, selection.dataset)["members"].select("group", author="user")
        nodes = nodes.join(selection.hide(members, "author"), "author", "left", maintain_order="left")
        return nodes, comments.select(source="id", target="parent_id", kind=pl.lit("replies to"))
    network = pulling.network(selection.workspace, selection.dataset, weights=True)
    if len(network.targets) > MOST_EDGES and not selection.ids:
        raise InputError(f"The graph has over {MOST_EDGES:,} edges. Name the users to export with --id.")
    ids = network.users["id"]
    everyone = (
        selection.scored("user")
        if selection.subject == "users"
        else review.ranked(selection.workspace, selection.dataset, "user", None, None)[2]
    )
    source = np.repeat(np.arange(len(ids)), np.diff(network.starts))
    inside = ids.is_in(everyone["id"].implode()).to_numpy()
    kept = inside[source] & inside[network.targets]
    edges = pl.DataFrame({"source": ids.gather(source[kept]), "target": ids.gather(network.targets[kept])})
    edges = edges.with_columns(
        kind=pl.lit(clustering.edges_of(selection.workspace, selection.dataset, network), pl.String)
    )
    edges = edges if network.weights is None else edges.with_columns(weight=network.weights[kept])
    nodes = selection.with_company(
        everyone.select("id", "name", "predicted", "concern", "rests_on", "label", kind=pl.lit("user"))
    )
    return selection.hide(nodes, "id"), selection.hide(edges, "source", "target")
