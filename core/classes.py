"""Targets and classes that several parts know by name."""

from collections.abc import Mapping

# MediaEval 2022's conspiracy categories, in the order of its files, and the class behind each of its codes.
CATEGORIES = (
    "suppressed-cures",
    "mind-control",
    "antivax",
    "fake-virus",
    "intentional-pandemic",
    "harmful-radiation",
    "population-reduction",
    "new-world-order",
    "satanism",
)
CATEGORY_CLASSES = {"1": "none", "2": "discusses", "3": "promotes"}
SPREADERS = {"1": "regular", "2": "spreader"}

# In order of precedence: with the classes true, false and unverified, only false is of concern.
USUAL = (
    "fake fauxtography misinformation disinformation misleading hoax rumour rumor spreader conspiracy promotes false",
    "1 yes positive bot spam",
)


def usual_concern(counts: Mapping[str, int]) -> list[str]:
    """The classes of concern where nobody has said: those with the usual names, or else the rarest."""
    for words in USUAL:
        if found := sorted(set(words.split()) & set(counts)):
            return found
    return [min(sorted(counts), key=lambda name: counts[name])] if len(counts) > 1 else []


STANCES = ("support", "deny", "query", "comment")  # what a reply does to its post
