"""From the graph to tables."""
