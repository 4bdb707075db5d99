"""Every kind of node, edge and file that a workspace keeps, declared once.

Constraints, columns, counts, backups, erasure and the manual's description of the graph are derived from it. A new
label or type of edge takes a new FORMAT, so that existing stores learn its name; see `graphdb.migrations`.
"""

import textwrap
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

FORMAT = 3
LABELS = {"post": "Post", "user": "User"}  # of what can be labelled, scored and analysed
KINDS = LABELS | {"comment": "Comment", "claim": "Claim"}  # of all that a person can judge or correct

Origin: TypeAlias = Literal["loaded", "derived", "person", "bookkeeping"]


class Property(NamedTuple):
    name: str
    type: Literal["text", "integer", "number", "boolean", "time", "texts", "numbers"] = "text"
    about: str = ""
    internal: bool = False  # left out of the manual


@dataclass(frozen=True)
class Node:
    """A kind of node.

    Args:
        scope: a node of a `dataset` has that dataset's name as its property `dataset`.
        erasure: `by name` is what `forget` takes. A node goes `with its subject` when the post or user that points at
            it is erased, and `with its last post` when no post points at it.
            Everything of a dataset goes `with its dataset` at the latest. What the workspace's datasets share
            otherwise stays until it is `dropped`.
        key: properties that are unique together.
        index: a property to find it by.
        counted_as: its key in `stats`.
        whole: it is labelled `Pending...` until all that belongs to it is written.
    """

    label: str
    scope: Literal["dataset", "workspace"]
    origin: Origin
    erasure: Literal["by name", "with its subject", "with its last post", "with its dataset", "dropped", "never"]
    properties: tuple[Property, ...]
    key: tuple[str, ...] = ()
    index: str | None = None
    counted_as: str | None = None
    whole: bool = False

    @property
    def pending(self) -> str:
        return f"Pending{self.label}"


@dataclass(frozen=True)
class Edge:
    """A kind of edge. Each goes at the latest `with an end`, and `erasure` says whether sooner.

    When a post is erased but stays as a placeholder, it loses the edges that go `with the words`, and those that go
    `with its subject`. It keeps the latter if it was only deleted on its platform.
    """

    type: str
    sources: tuple[str, ...]
    targets: tuple[str, ...]
    origin: Origin
    erasure: Literal["with an end", "with the words", "with its subject"]
    properties: tuple[Property, ...] = ()
    counted_as: str | None = None


@dataclass(frozen=True)
class File:
    """A file or folder in the workspace.

    Args:
        backup: whether it is `copied`, or `offered` (restored only where there is none, or with --overwrite), or
            `merged` with what the workspace has by the module that keeps it.
        erasure: whether any erasure leaves it `emptied`, has it `cleaned` of what was erased by the module that keeps
            it, or has it `listed` for the user to decide.
    """

    name: str
    about: str
    backup: Literal["copied", "offered", "merged"] | None = None
    erasure: Literal["emptied", "cleaned", "listed"] | None = None


def _internal(*properties: Property) -> tuple[Property, ...]:
    return tuple(each._replace(internal=True) for each in properties)


ID, AT, REVISION = Property("id"), Property("at", "time"), Property("revision", "integer")
CREATED_AT, RECORD_KEY = Property("created_at", "time"), Property("record_key", internal=True)
PLACEHOLDER = Property("placeholder", "boolean", "referred to, but missing or erased")
CONTENT = (  # of posts and comments
    Property("text"),
    CREATED_AT,
    Property("time_estimated", "boolean"),
    Property("edited_at", "time"),
    Property("deleted", "boolean", "on its platform"),
    Property("likes", "integer"),
    Property("likes_seen_at", "time"),
    Property("url", about="the original"),
    Property("links", "texts", "that it points to"),
    Property("media", "texts", "its images' addresses"),
    Property("images", "integer", "their number"),
    Property("community"),
)
OF_POSTS = (
    Property("event"),
    Property("story"),
    Property("split"),
    Property("expected_comments", "integer", "where the source counted replies that it did not give"),
)
STANCE = (
    Property("stance", about="support, deny, query or comment"),
    Property("stance_probability", "number", "1 if a person gave it"),
)
FAILED = (
    Property("failed_media", "texts", "the addresses whose images could not be had"),
    Property("failed_why", "texts"),
    Property("retry_media", "texts", internal=True),  # those of them whose problem may pass
)
PROFILE = (Property("name"), CREATED_AT, Property("split"))
RUN = (
    Property("number", "integer"),
    AT,
    Property("version", "integer"),
    *_internal(Property("store"), Property("outside", "integer"), REVISION),  # the stamp of its inputs
)
SUBJECTS, ITEMS = ("Post", "User"), ("Post", "Comment")

POST = Node(
    "Post",
    "dataset",
    "loaded",
    "by name",
    (ID, *CONTENT, PLACEHOLDER, *FAILED, *OF_POSTS, REVISION._replace(about="of its thread's last change")),
    key=("dataset", "id"),
    counted_as="posts",
)
COMMENT = Node(
    "Comment",
    "dataset",
    "loaded",
    "by name",
    (ID, *CONTENT, PLACEHOLDER, *FAILED, Property("thread", about="its post's id"), *STANCE),
    key=("dataset", "id"),
    counted_as="comments",
)
CLUSTER = (
    Property("cluster", "integer"),
    Property("found_cluster", "integer", "in its place, where users already had a cluster of yours"),
)
USER = Node("User", "dataset", "loaded", "by name", (ID, *PROFILE, *CLUSTER), key=("dataset", "id"), counted_as="users")
LABEL = Node(
    "Label",
    "dataset",
    "person",
    "with its subject",
    (
        Property("target"),
        Property("class"),
        Property("source", about="file, person, claim or undo"),
        Property("claim", about="whose label this copies"),
        Property("by"),
        AT,
        Property("note"),
        Property("evidence"),
        REVISION,
        Property("audit_of", about="the hidden prediction, for a random item"),
        Property("audit_model"),
        *_internal(Property("undoes", "integer"), Property("imported"), Property("copy_of", "integer")),
    ),
    index="dataset",
)
SCORE_RUN = Node(
    "ScoreRun",
    "dataset",
    "derived",
    "with its dataset",
    (
        Property("model"),
        *RUN,
        Property("task"),
        Property("of", about="post or user"),
        Property("target"),
        Property("classes", "texts"),
        Property("concern", "texts"),
        Property("threshold", "number"),
        Property("as_of"),
        Property("in_use", "boolean", "a subject's score is that of the highest number among these"),
        Property("unreliable", about="why not to rely on its model"),
        *_internal(Property("complete", "boolean"), Property("scored", "integer"), Property("findings")),
    ),
    whole=True,
)
ANALYSIS_RUN = Node(
    "AnalysisRun",
    "dataset",
    "derived",
    "with its dataset",
    (
        Property("analysis"),
        *RUN,
        Property("edges", about="for clusters, the kind that they were found in"),
        *_internal(
            Property("findings"), Property("base", "integer"), Property("size", "integer"), Property("property")
        ),
    ),
    whole=True,
)
CLAIM = Node(
    "Claim",
    "dataset",
    "derived",
    "with its last post",
    (ID, Property("name", about="if a person gave one"), Property("merged", "texts", "the ids that lead to it")),
    key=("dataset", "id"),
)
CHANCE = (
    Property("window", "number", "in seconds, the one that showed it"),
    Property("median_gap", "number", "in seconds"),
    Property("expected", "number", "the occasions that chance would give"),
    Property("log10_chance", "number", "of how often chance would do that, allowing for the number of tests"),
)
GROUP = Node(
    "CoordinatedGroup",
    "dataset",
    "derived",
    "with its dataset",
    (
        ID,
        *CHANCE,
        Property("known", "boolean", "if a person marked it"),
        Property("by"),
        Property("note"),
        Property("digest", internal=True),  # of its members and acts
    ),
    key=("dataset", "id"),
)
OURS = Property("fauxward", "boolean", "always true")  # on what has no dataset to tell it from someone's own nodes
PUBLISHED = (Property("verdict", about="in its publisher's words"), Property("url"), Property("date", "time"))
IMAGE = Node(
    "Image",
    "workspace",
    "loaded",
    "with its last post",
    (
        OURS,
        Property("id", about="the SHA-256 of its file"),
        Property("known", "boolean", "loaded as an old or debunked one, and kept without a post"),
        Property("note"),
        *PUBLISHED,
    ),
    key=("fauxward", "id"),
)
PICTURE = Node(
    "Picture",
    "workspace",
    "derived",
    "with its last post",
    (
        OURS,
        ID,
        Property("kind", about="photograph, graphic or blank"),
        Property("ignored", "boolean", "if a person said whether it is to join no posts"),
        Property("merged", "texts", "the ids that lead to it"),
    ),
    key=("fauxward", "id"),
)
FACT_CHECK = Node(
    "FactCheck",
    "workspace",
    "loaded",
    "dropped",
    (OURS, ID, Property("claim"), Property("title"), Property("publisher"), *PUBLISHED),
    key=("fauxward", "id"),
)
CORRECTION = Node(
    "Correction",
    "dataset",
    "person",
    "with its subject",
    (Property("analysis"), Property("field"), Property("value", about="as JSON"), Property("by"), AT, REVISION),
    index="dataset",
)
TARGET = Node(
    "FauxwardTarget",
    "dataset",
    "bookkeeping",
    "with its dataset",
    (
        Property("target"),
        Property("of"),
        Property("concern", "texts"),
        Property("model"),
        Property("chosen", "boolean"),
    ),
)
LOAD = Node(
    "FauxwardLoad",
    "dataset",
    "bookkeeping",
    "with its dataset",
    (Property("name"), Property("sha256"), AT, Property("reading"), Property("clashes", "boolean")),
)
DATASET = Node(
    "FauxwardDataset",
    "workspace",
    "bookkeeping",
    "with its dataset",
    (
        Property("name"),
        REVISION,
        Property("before_load", "integer"),
        Property("erasures", "integer"),
        Property("attributes"),
        Property("label_columns", "texts"),
        Property("numbered_apart", "boolean"),
        Property("images", "integer"),  # the write that last gave its posts or comments an image
    ),
    key=("name",),
    whole=True,
)
LIBRARY = Node(  # the write that last changed the pictures, or the fact-checks; how many ids have been made
    "FauxwardLibrary",
    "workspace",
    "bookkeeping",
    "dropped",
    (Property("name"), REVISION, Property("made", "integer")),
    key=("name",),
)
TOMBSTONE = Node(
    "FauxwardErased", "workspace", "bookkeeping", "never", (Property("dataset"), Property("digest")), index="digest"
)
STORE = Node(
    "FauxwardStore",
    "workspace",
    "bookkeeping",
    "never",
    (
        Property("name"),
        Property("format", "integer"),
        Property("uid"),
        Property("writes", "integer"),
        Property("restoring", "texts"),
    ),
    key=("name",),
)
NODES = (
    POST,
    COMMENT,
    USER,
    LABEL,
    SCORE_RUN,
    ANALYSIS_RUN,
    CLAIM,
    GROUP,
    IMAGE,
    PICTURE,
    FACT_CHECK,
    CORRECTION,
    TARGET,
    LOAD,
    DATASET,
    LIBRARY,
    TOMBSTONE,
    STORE,
)

SHARED = Edge(
    "SHARED",
    ("User",),
    ITEMS,
    "loaded",
    "with an end",
    (CREATED_AT, Property("delay", "integer", "seconds after the post"), RECORD_KEY),
    counted_as="shares",
)
SCORED = Edge(
    "SCORED",
    SUBJECTS,
    ("ScoreRun",),
    "derived",
    "with its subject",
    (
        Property("concern", "number", "the summed probability of the classes of concern"),
        Property("predicted"),
        Property("probabilities", "numbers", "in the order of the run's classes"),
        Property("caveat", about="why there is too little evidence"),
    ),
)
FOUND = Edge("FOUND", SUBJECTS, ("AnalysisRun",), "derived", "with its subject")  # with the analysis's own columns
ASSERTS = Edge(
    "ASSERTS",
    ("Post",),
    ("Claim",),
    "derived",
    "with the words",
    (
        Property("typicality", "number", "highest for the claim's most typical wording"),
        Property("by", about="if a person placed it"),
        Property("digest", "integer", internal=True),  # of the text that it was placed by
    ),
)
MATCHES = Edge(
    "MATCHES",
    ("Post",),
    ("FactCheck",),
    "derived",
    "with the words",
    (
        Property("rank", "integer", "1 to 5"),
        Property("likeness", "number"),
        Property("likely", "boolean", "it very probably concerns the post"),
        Property("digest", "integer", internal=True),  # of the text that was matched
    ),
)
ACTED = Edge(
    "ACTED",
    ("User",),
    ITEMS,
    "derived",
    "with the words",
    (
        Property("group", about="the id of the coordinated group that it is evidence for"),
        Property("occasion", "integer"),
        Property("kind", about="share, link, picture, hashtags or words"),
        Property("thing"),
        AT,
    ),
)
ACCEPTED = Edge("ACCEPTED", ("Post", "Claim"), ("FactCheck",), "person", "with its subject", (Property("by"), AT))
EDGES = (
    Edge("REPLIES_TO", ("Comment",), ITEMS, "loaded", "with an end"),
    Edge("WROTE", ("User",), ITEMS, "loaded", "with the words"),
    Edge(
        "FOLLOWS", ("User",), ("User",), "loaded", "with an end", (Property("weight", "number"), RECORD_KEY), "follows"
    ),
    SHARED,
    Edge("LABELLED", (*SUBJECTS, "Claim"), ("Label",), "person", "with its subject"),
    Edge("WAS_LABELLED", (*SUBJECTS, "Claim"), ("Label",), "person", "with its subject"),
    SCORED,
    FOUND,
    ASSERTS,
    replace(ASSERTS, type="DENIES"),
    Edge("MEMBER_OF", ("User",), ("CoordinatedGroup",), "derived", "with an end"),
    ACTED,
    Edge("SHOWS", ITEMS, ("Image",), "loaded", "with the words", (Property("address", about="as in its media"),)),
    Edge("OF", ("Image",), ("Picture",), "derived", "with an end", (Property("by", about="if a person placed it"),)),
    MATCHES,
    ACCEPTED,
    replace(ACCEPTED, type="REJECTED"),
    Edge("CORRECTED", (*SUBJECTS, "Comment"), ("Correction",), "person", "with its subject"),
)

FILES = (
    File("settings.toml", "Settings", backup="offered"),
    File("jobs.toml", "Jobs", backup="offered"),
    File("queries.json", "Saved queries", backup="copied"),
    File("pseudonym.key", "The key of the pseudonyms", backup="copied"),
    File("models", "Saved models", backup="copied", erasure="listed"),
    File("images", "Image files, by their content", backup="copied", erasure="cleaned"),
    File("history.sqlite", "The jobs' runs and alerts", backup="merged", erasure="cleaned"),
    File("neo4j", "The workspace's own server; its graph is backed up and erased through Bolt"),
    File("cache", "Pulled tables", erasure="cleaned"),
    File("cache/vectors", "Encoded texts, which are kept by text and not by author", erasure="emptied"),
    File("cache/fact-checks", "Encoded fact-checks"),
    File("cache/images", "What was computed of each image", erasure="cleaned"),
    File("rejected", "Records that a load rejected", erasure="cleaned"),
    File("tasks", "Logs and results of the dashboard's commands", erasure="cleaned"),
    File("uploads", "Uploads, while they are read", erasure="cleaned"),
    File("locks", "Empty files by which processes take turns"),
    File("models.lock", "The same, for the models"),
)


def describe() -> str:
    """The graph for people: each edge as a pattern, then the properties of each kind."""
    patterns = [f"(:{'|'.join(each.sources)})-[:{each.type}]->(:{'|'.join(each.targets)})" for each in EDGES]
    both = (ID, *CONTENT, PLACEHOLDER, *FAILED)
    kinds: dict[str, tuple[Property, ...]] = {"Post, Comment": both}
    for node in NODES:
        if node.origin != "bookkeeping":
            kinds[node.label] = tuple(each for each in node.properties if node.label not in ITEMS or each not in both)
    kinds["User"] += (Property("and any attributes"),)
    for properties in dict.fromkeys(edge.properties for edge in EDGES if edge.properties):
        kinds[", ".join(edge.type for edge in EDGES if edge.properties == properties)] = properties
    lines = []
    for name, properties in kinds.items():
        shown = (f"{each.name} ({each.about})" if each.about else each.name for each in properties if not each.internal)
        lines.append(textwrap.fill(f"{name}: {', '.join(shown)}", 90, subsequent_indent="    "))
    return "\n".join([*patterns, "", *lines])
