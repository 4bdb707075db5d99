"""What is derived with no labels. A new analysis is a module here, and an entry in this list."""

from fauxward.ml.analysis import priority, stance

ANALYSES = {each.name: each for each in (stance.ANALYSIS, priority.ANALYSIS)}
