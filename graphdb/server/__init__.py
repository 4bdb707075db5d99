"""The workspace's own Neo4j: fetching, starting and stopping it."""
