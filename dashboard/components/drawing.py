"""Reply trees and small networks, in Plotly."""

import html
import textwrap
from typing import Any

import networkx
import numpy as np
import plotly.graph_objects as go
import polars as pl

from fauxward.core.tables import Array
from fauxward.core.values import Row
from fauxward.dashboard.components import ui
from fauxward.output.figures import BLUE, GREY, ORANGE, figure, literal

MOST_DRAWN = 400
BARE = {"visible": False, "fixedrange": True}


def reading_order(parent: Array) -> Array:
    """Each comment followed by its replies."""
    children: list[list[int]] = [[] for _ in range(len(parent) + 1)]
    for child, above in enumerate(parent.tolist()):
        children[above].append(child)
    order, pending = [], children[-1][::-1]
    while pending:
        order.append(pending.pop())
        pending += children[order[-1]][::-1]
    return np.array(order, int)


def _prominent(comments: pl.DataFrame) -> Array:
    """The most liked and answered comments, each with the replies that lead to it, while there is room."""
    parent, depth = comments["parent"].to_numpy(), comments["depth"].to_numpy()
    weight = comments["likes"].fill_null(0).to_numpy() + 3 * np.bincount(parent + 1, minlength=len(parent) + 1)[1:]
    kept, room = np.zeros(len(parent) + 1, bool), MOST_DRAWN
    kept[-1] = True
    for row in np.lexsort((depth, -weight)):
        if not room:
            break
        while depth[row] <= room and not kept[row]:
            kept[row], row, room = True, parent[row], room - 1
    return kept[:-1]


def _hover(text: str | None) -> str:
    return "<br>".join(literal(line) for line in textwrap.wrap((text or "(no text)")[:300], 50))


def _network(x: Array, y: Array, source: Array, target: Array, traces: list[Any], height: int) -> go.Figure:
    ends = (np.column_stack([axis[source], axis[target], np.full(len(source), np.nan)]).ravel() for axis in (x, y))
    edges = go.Scatter(**dict(zip("xy", ends, strict=True)), line={"width": 0.8, "color": GREY}, opacity=0.6)
    edges.update(mode="lines", hoverinfo="skip", showlegend=False)
    legend = {"orientation": "h", "y": 0, "itemsizing": "constant"}
    return figure(
        [edges, *traces], xaxis=BARE, yaxis=BARE | {"scaleanchor": "x"}, height=height, legend=legend, dragmode=False
    )


def _points(name: str, where: Array, x: Array, y: Array, rows: pl.DataFrame, **marker: Any) -> Any:
    hover = [_hover(text) for text in rows["text"].filter(where)]
    return go.Scatter(
        x=x[where].tolist(), y=y[where].tolist(), name=literal(name), mode="markers", hoverinfo="text", hovertext=hover,
        customdata=rows["id"].filter(where).to_list(), marker={"opacity": 0.9, "line": {"width": 0}, **marker},
        unselected={"marker": {"opacity": 0.6}},
    )  # fmt: skip


def reply_tree(post: Row, comments: pl.DataFrame) -> go.Figure:
    """As the paper draws it: the source large, colour by polarity, size by endorsement."""
    kept = _prominent(comments)
    rows = comments.filter(kept)
    parent = np.append(np.cumsum(kept) - 1, -1)[rows["parent"].to_numpy()]
    order, depth = reading_order(parent), rows["depth"].to_numpy()
    is_leaf = np.bincount(parent + 1, minlength=len(parent) + 1)[1:] == 0
    before, leaves = np.zeros(len(parent)), np.append(is_leaf, 0).astype(float)
    before[order] = np.cumsum(is_leaf[order]) - is_leaf[order]
    for row in order[::-1]:
        leaves[parent[row]] += leaves[row]
    angle = 2 * np.pi * (before + leaves[:-1] / 2) / max(leaves[-1], 1)
    radius = depth**0.6 + 0.12 * (np.argsort(order) % 3) * (len(parent) > 60)  # crowded rings are staggered
    x, y = np.append(radius * np.cos(angle), 0), np.append(radius * np.sin(angle), 0)
    mood, missing = ui.workspace().polarity(rows["text"]), rows["placeholder"].to_numpy()
    size = (7 if len(parent) < 150 else 5) + 2.5 * np.log1p(rows["likes"].fill_null(0).to_numpy().clip(0))
    kinds = {
        "positive": (mood >= 0.5, BLUE, "circle"),
        "neutral": ((np.abs(mood) < 0.5) & ~missing, GREY, "circle"),
        "negative": (mood <= -0.5, ORANGE, "diamond"),
        "missing": (missing, GREY, "x-thin-open"),
    }
    traces = [
        _points(
            name,
            where,
            x[:-1],
            y[:-1],
            rows,
            color=colour,
            symbol=symbol,
            size=size[where],
            line={"width": int(name == "missing")},
        )
        for name, (where, colour, symbol) in kinds.items()
        if where.any()
    ]
    source = pl.DataFrame({"id": [post["id"]], "text": [post["text"]]}, dict.fromkeys(("id", "text"), pl.String))
    traces.append(_points("post", np.ones(1, bool), x[-1:], y[-1:], source, color="#009E73", size=34))
    return _network(x, y, np.arange(len(parent)), parent, traces, 520)


def small_network(nodes: pl.DataFrame, edges: pl.DataFrame) -> go.Figure:
    """`nodes` has id, text and kind; the first kind is drawn large. `edges` has source and target."""
    row = {id: number for number, id in enumerate(nodes["id"])}
    pairs = [(row[source], row[target]) for source, target in edges.select("source", "target").iter_rows()]
    graph = networkx.empty_graph(len(row))
    graph.add_edges_from(pairs)
    x, y = (
        np.array(list(networkx.spring_layout(graph, 2 / len(row) ** 0.5, seed=0, iterations=40).values()))
        .reshape(-1, 2)
        .T
    )
    colours, symbols = ("#009E73", BLUE, ORANGE, "#CC79A7", "#E69F00", GREY), ("circle", "circle", "diamond", "square")
    traces = [
        _points(
            kind,
            (nodes["kind"] == kind).to_numpy(),
            x,
            y,
            nodes,
            color=colours[n % 6],
            symbol=symbols[n % 4],
            size=11 if n else 20,
        )
        for n, kind in enumerate(nodes["kind"].unique(maintain_order=True))
    ]
    source, target = np.array(pairs, int).reshape(-1, 2).T
    return _network(x, y, source, target, traces, 480)


def _stance(comment: Row) -> str | None:
    if comment["stance_probability"] == 1:
        return f"{comment['stance']}, as a person says"
    return (
        f"{comment['stance']} {comment['stance_probability']:.0%}"
        if comment["stance"] not in (None, "comment")
        else None
    )


def thread_html(comments: pl.DataFrame, found: str | None, cited: set[str]) -> str:
    def one(comment: Row) -> str:
        when = comment["created_at"] and f"{'about ' * comment['time_estimated']}{comment['created_at']:%Y-%m-%d %H:%M}"
        about: list[Any] = [
            comment["author"],
            when,
            comment["likes"] and f"{comment['likes']:,} likes",
            _stance(comment),
            comment["id"] in cited and "moved the score",
        ]
        about += [comment["depth"] > 8 and f"depth {comment['depth']:,}"]
        text = "(this comment is missing)" if comment["placeholder"] else comment["text"] or "(no text)"
        edge = ORANGE if comment["id"] in cited else f"{GREY}66"
        style = (
            f"margin: 0 0 8px {14 * min(comment['depth'] - 1, 8)}px; padding: 2px 10px; border-left: 3px solid {edge};"
        )
        style += f"background: {BLUE}33;" if comment["id"] == found else ""
        return (
            f'<div class="comment{" found" * (comment["id"] == found)}" style="{style}">'
            f'<div style="font-size: .78rem; opacity: .65">{html.escape(" · ".join(filter(None, about)))}</div>'
            f'<div dir="auto" style="white-space: pre-wrap; overflow-wrap: '
            f'anywhere">{html.escape(text[:5000])}</div></div>'
        )

    return "".join(map(one, comments.iter_rows(named=True)))
