"""Counts of what a dataset holds."""

from fauxward.graphdb.database import Database
from fauxward.graphdb.schema import nodes


def count(db: Database, dataset: str) -> dict[str, int]:
    """Placeholders are counted apart. An orphan is a comment whose direct parent is one."""
    orphans = (
        "sum(CASE WHEN n.placeholder THEN COUNT { (n)<-[:REPLIES_TO]-(c WHERE c.placeholder IS NULL) } ELSE 0 END)"
    )
    (posts, absent_posts, under_posts), (comments, absent_comments, under_comments) = (
        db.read(f"{nodes(label)} RETURN count(n), count(n.placeholder), {orphans}", dataset=dataset)[0]
        for label in ("Post", "Comment")
    )
    users, follows, shares = db.read(
        f"{nodes('User')} RETURN count(n), sum(COUNT {{ (n)-[:FOLLOWS]->() }}), sum(COUNT {{ (n)-[:SHARED]->() }})",
        dataset=dataset,
    )[0]
    return {
        "posts": posts - absent_posts,
        "comments": comments - absent_comments,
        "users": users,
        "follows": follows,
        "shares": shares,
        "orphans": under_posts + under_comments,
        "placeholder_posts": absent_posts,
        "placeholder_comments": absent_comments,
    }


def count_with_images(db: Database, dataset: str) -> dict[str, int]:
    """The same counts for the posts with an image, their comments, and the users who wrote or shared any of them."""
    found = db.read(
        f"""{nodes("Post", "p")} AND (p.images > 0 OR size(p.media) > 0)
        MATCH (p)<-[:REPLIES_TO*0..]-(n) WITH DISTINCT n WITH collect(n) AS items
        WITH items, COLLECT {{ UNWIND items AS n MATCH (n)<-[:WROTE|SHARED]-(u) RETURN DISTINCT u }} AS users
        RETURN size([n IN items WHERE n:Post]) AS posts,
            size([n IN items WHERE n:Comment AND n.placeholder IS NULL]) AS comments,
            size(users) AS users,
            COUNT {{ UNWIND users AS u MATCH (u)-[:FOLLOWS]->() }} AS follows,
            COUNT {{ UNWIND items AS n MATCH (n)<-[:SHARED]-() }} AS shares,
            COUNT {{ UNWIND items AS n MATCH (n {{placeholder: true}})<-[:REPLIES_TO]-(c WHERE c.placeholder IS NULL) }}
                AS orphans,
            0 AS placeholder_posts,
            size([n IN items WHERE n.placeholder]) AS placeholder_comments""",
        dataset=dataset,
    )
    return dict(found[0].items())


def authors_in_graph(db: Database, dataset: str) -> tuple[int, int]:
    """How many of the posts' authors follow or are followed, and how many authors there are."""
    inside, authors = db.read(
        f"{nodes('Post')} MATCH (n)<-[:WROTE]-(u) WITH DISTINCT u "
        "RETURN count(CASE WHEN EXISTS { (u)-[:FOLLOWS]-() } THEN 1 END), count(u)",
        dataset=dataset,
    )[0]
    return inside, authors


def has_interactions(db: Database, dataset: str) -> bool:
    """Whether anything was replied to or shared."""
    query = f"{nodes('Post')} AND EXISTS {{ (n)<-[:REPLIES_TO|SHARED]-() }} RETURN true LIMIT 1"
    return bool(db.value(query, dataset=dataset))


def post_ids(db: Database, dataset: str) -> list[str]:
    return list(db.value(f"{nodes('Post')} RETURN collect(n.id)", dataset=dataset))


def before_load(db: Database, dataset: str) -> int | None:
    """The dataset's revision before its latest load; None after its first."""
    revision: int | None = db.value("MATCH (d:FauxwardDataset {name: $dataset}) RETURN d.before_load", dataset=dataset)
    return revision


def inputs(db: Database, dataset: str) -> list[dict[str, str]]:
    """The name, SHA-256 and time of each input that changed the dataset."""
    query = "MATCH (l:FauxwardLoad {dataset: $dataset}) RETURN l {.name, .sha256, at: toString(l.at)} ORDER BY l.at"
    return [row[0] for row in db.read(query, dataset=dataset)]
