"""The stored form. Changing it incompatibly takes a new FORMAT, and a step in `migrations`."""

FORMAT = 2

KEYS = {
    "Post": ("dataset", "id"),
    "Comment": ("dataset", "id"),
    "User": ("dataset", "id"),
    "FauxwardStore": ("name",),
    "FauxwardDataset": ("name",),
}
CONSTRAINTS = [
    f"CREATE CONSTRAINT fauxward_{label.removeprefix('Fauxward').lower()} IF NOT EXISTS FOR (n:{label}) "
    f"REQUIRE ({', '.join(f'n.{key}' for key in keys)}) IS UNIQUE"
    for label, keys in KEYS.items()
]
CONSTRAINTS.append("CREATE INDEX fauxward_label IF NOT EXISTS FOR (n:Label) ON (n.dataset)")
CONSTRAINTS.append("CREATE INDEX fauxward_erased IF NOT EXISTS FOR (n:FauxwardErased) ON (n.digest)")
EACH_NODE = "UNWIND $nodes AS i MATCH (n) WHERE id(n) = i"  # by internal id
# Neo4j gives a deleted node's internal id to a new one, so a write by an id that was read earlier checks the key too.
EACH_SUBJECT = (
    "UNWIND range(0, size($nodes) - 1) AS i MATCH (n) WHERE id(n) = $nodes[i] "
    "WITH * WHERE n.id = $ids[i] AND n.dataset = $dataset AND $kind IN labels(n)"
)
LABELS = {"post": "Post", "user": "User"}

# Neo4j commits a transaction of its own for each new name, which would look like someone else's write and
# drop the caches. So our names are made with the schema.
NAMES = {
    "createLabel": "Label ScoreRun PendingScoreRun FauxwardTarget FauxwardLoad FauxwardErased",
    "createRelationshipType": "REPLIES_TO WROTE SHARED FOLLOWS LABELLED WAS_LABELLED SCORED",
    "createProperty": "target class by at source note evidence audit_of undoes of model version task classes concern "
    "threshold as_of revision outside store complete predicted probabilities caveat number scored placeholder thread "
    "text created_at time_estimated likes likes_seen_at url links media images community event story split "
    "weight delay record_key sha256 attributes before_load digest in_use unreliable chosen audit_model imported "
    "reading clashes deleted edited_at expected_comments label_columns numbered_apart erasures",
}


def nodes(label: str, variable: str = "n") -> str:
    """Match a dataset's nodes. Without the test of `id`, Neo4j would scan every dataset rather than use the index."""
    return f"MATCH ({variable}:{label} {{dataset: $dataset}}) WHERE {variable}.id IS NOT NULL"
