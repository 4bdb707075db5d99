"""A claim's spread as the coordinates of a small drawing, which needs no script and prints in black and white."""

from datetime import datetime
from itertools import pairwise

from fauxward.core.values import Json, Row

WIDTH, HEIGHT = 300, 70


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
        "lines": {name: {"points": line(name), "total": curve[-1][name]} for name in ("posts", "reach")},
        "denial": x(first_denial) if first_denial and start <= first_denial <= end else None,
    }
