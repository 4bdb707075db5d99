"""A claim's spread and a group's acts as the coordinates of small drawings, which need no script and print well."""

from datetime import datetime
from itertools import pairwise

import polars as pl

from fauxward.core.values import Json, Row

WIDTH, HEIGHT, MOST_DOTS = 300, 70, 5000


def steps(curve: list[Row], first_denial: datetime | None) -> Json | None:
    """For `posts` and for `reach`, the points of a line that rises in steps to the total. None for a single moment."""
    if len(curve) < 2:
        return None
    start, end = curve[0]["at"], curve[-1]["at"]

    def x(time: datetime) -> float:
        return round(float(WIDTH * (time - start) / (end - start)), 1)

    def line(name: str) -> str:
        heights = [HEIGHT, *(round(HEIGHT * (1 - point[name] / max(curve[-1][name], 1)), 1) for point in curve)]
        rises = zip(curve, pairwise(heights), strict=True)
        return " ".join(f"{x(point['at'])},{before} {x(point['at'])},{after}" for point, (before, after) in rises)

    return {
        "start": start,
        "end": end,
        "width": WIDTH,
        "height": HEIGHT,
        "lines": {
            name: {"points": line(name), "total": curve[-1][name]} for name in ("posts", "reach") if curve[-1][name]
        },
        "denial": x(first_denial) if first_denial and start <= first_denial <= end else None,
    }


def dots(acts: pl.DataFrame) -> Json:
    """Who acted when: a point for each act, with a row for each account."""
    c = pl.col
    span = (c.at.max() - c.at.min()).dt.total_milliseconds().clip(1)
    x, y = (c.at - c.at.min()).dt.total_milliseconds() / span, (c.user.rank("dense") - 0.5) / c.user.n_unique()
    points = acts.select(x=(2 * WIDTH * x).round(), y=(HEIGHT * y).round()).unique(maintain_order=True)
    return {"width": 2 * WIDTH, "height": HEIGHT, "points": points.head(MOST_DOTS).rows()}
