"""Neo4j: the server, the schema and all Cypher."""
