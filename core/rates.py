"""A share with its uncertainty."""

from typing import TypedDict

FEWEST = 20  # cases under which a share is not worth printing
Z = 1.96


class Rate(TypedDict):
    count: int
    of: int
    interval: list[float]
    too_few: bool


def rate(count: int, of: int) -> Rate:
    """With Wilson's 95% interval."""
    centre, width = count + Z**2 / 2, Z * (count * (of - count) / max(of, 1) + Z**2 / 4) ** 0.5
    interval = [round((centre + side * width) / (of + Z**2), 4) + 0.0 for side in (-1, 1)]
    return {"count": count, "of": of, "interval": interval, "too_few": of < FEWEST}


def error_rates(caught: int, false_alarms: int, of_concern: int, harmless: int) -> dict[str, Rate]:
    return {
        "caught, of those of concern": rate(caught, of_concern),
        "false alarms, of the harmless": rate(false_alarms, harmless),
        "false alarms, of the flagged": rate(false_alarms, caught + false_alarms),
    }


def in_words(found: Rate) -> str:
    counts, (low, high) = f"{found['count']:,} of {found['of']:,}", found["interval"]
    if found["too_few"]:
        return f"{counts} (too few to give a rate)"
    return f"{counts} ({found['count'] / found['of']:.0%}; 95% interval {low:.0%} to {high:.0%})"
