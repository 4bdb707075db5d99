"""From a load's records to the graph: one plan, written over Bolt or by the offline import."""
