"""Methods for a post from its sharers."""

import numpy as np
from scipy import sparse

from fauxward.core.tables import Array
from fauxward.ml import heads
from fauxward.ml.attributes import fit_attributes
from fauxward.ml.method import Choices, Learner, Lesson, Method, State, single
from fauxward.ml.methods.fauxward import fit_network, run_network
from fauxward.ml.ngrams import common_columns, weigh
from fauxward.ml.sharers import SharerData
from fauxward.ml.splits import deal
from fauxward.ml.training import batches
from fauxward.ml.usergraph import average, spectral, spread, unit

PARTS = 10
LANDMARKS = 5000


def prepare_own(data: SharerData, rows: Array, choices: Choices) -> State:
    return {"attributes": fit_attributes(data.graph.users, np.unique(data.members[rows].indices))}


def prepare(data: SharerData, rows: Array, choices: Choices) -> State:
    """Users are embedded in one graph with the posts, so that sharing the same post brings them close."""

    def embed() -> Array:
        joint = sparse.block_array([[data.graph.adjacency, data.members.T], [data.members, None]], format="csr")
        return spectral(joint, shift=0.5)[: len(data.graph)]

    return prepare_own(data, rows, choices) | data.graph.remember(data.memo("spectral", embed))


def _here(data: SharerData, featuriser: State, users: Array) -> Array:
    """The rows here of users that the model remembers, or -1."""
    rows: Array = data.latest("rows", (featuriser,), lambda: data.graph.rows_of(featuriser))[users]
    return rows


def _embedded(data: SharerData, rows: Array, featuriser: State) -> Array:
    table = data.latest("embedding", (featuriser,), lambda: data.graph.recall(featuriser))
    return average(data.members[rows], table) * ("embedding" not in data.without)


def _remember(data: SharerData, lesson: Lesson, featuriser: State, rows: Array) -> State:
    """Who spread the training posts of each class, and where those posts lie in the embedding."""
    members, labels = data.members[rows], np.eye(lesson.classes, dtype=np.float32)[lesson.y[rows]]
    users = np.flatnonzero(np.bincount(members.indices))
    some = slice(None, None, 1 + len(rows) // LANDMARKS)
    return {
        "users": users,
        "counts": (members.T @ labels)[users],
        "places": unit(_embedded(data, rows[some], featuriser)),
        "labels": labels[some],
    }


def _votes(memory: State, data: SharerData, rows: Array, featuriser: State) -> Array:
    """The classes of what the sharers, those they follow and their neighbours spread, and of similar posts."""
    graph, members, used = data.graph, data.members[rows], "labels" not in data.without
    prior, users = memory["labels"].mean(axis=0), _here(data, featuriser, memory["users"])
    own = np.zeros((len(graph), len(prior)), np.float32)
    own[users[users >= 0]] = memory["counts"][users >= 0] * used
    linked, scale = "graph" not in data.without, (graph.degree + 1) ** -0.5
    near = spread(graph.adjacency, own * scale) * linked
    tables = [own, own / (1 + own.sum(axis=1, keepdims=True)), spread(graph.follows, own) * linked, near * scale]
    tables.append(spread(graph.adjacency, near * scale**2) * scale)
    sums = [average(members, table) for table in tables]
    places = batches(unit(_embedded(data, rows, featuriser)), 256)
    similar = np.vstack([np.exp(8 * (some @ memory["places"].T - 1)) @ memory["labels"] for some in places])
    columns = []
    for counts in (*sums, similar * used / 10):
        total = counts.sum(axis=1, keepdims=True)
        columns += [(counts + 0.05 * prior) / (total + 0.05), np.log(total + 0.05)]
    return np.hstack(columns)


def _training_votes(data: SharerData, lesson: Lesson, featuriser: State) -> Array:
    """Each part of the training posts gets its votes from the other parts, as a new post would."""

    def build() -> Array:
        part = deal(lesson.y[lesson.train], lesson.groups[lesson.train], PARTS, lesson.seed)
        part = part if len(np.unique(part)) > 1 else np.arange(len(part)) % PARTS
        order = np.argsort(np.argsort(part, kind="stable"))
        others = ((each, _remember(data, lesson, featuriser, lesson.train[part != each])) for each in np.unique(part))
        votes = [_votes(memory, data, lesson.train[part == each], featuriser) for each, memory in others]
        return np.vstack(votes)[order]

    return data.latest("votes", (featuriser, data.without, lesson.train), build)


def _inputs(data: SharerData, rows: Array, featuriser: State, votes: Array) -> heads.Inputs:
    columns, embedded = (
        np.hstack([data.statistics(featuriser, beyond=True)[rows], votes]),
        _embedded(data, rows, featuriser),
    )
    return heads.Inputs(columns, columns[:, :0], np.hstack([embedded, unit(embedded)]), 0.12)


def _taught(data: SharerData, lesson: Lesson, featuriser: State) -> tuple[State, heads.Inputs]:
    votes = _training_votes(data, lesson, featuriser)
    return _remember(data, lesson, featuriser, lesson.train), _inputs(data, lesson.train, featuriser, votes)


def _asked(state: State, data: SharerData, rows: Array, featuriser: State) -> heads.Inputs:
    """The three heads of one member remember the same labels, so they share the votes."""
    same = (
        featuriser,
        data.without,
        rows,
        state["counts"].tobytes(),
        state["users"].tobytes(),
        state["places"].tobytes(),
    )
    return _inputs(data, rows, featuriser, data.latest("asked", same, lambda: _votes(state, data, rows, featuriser)))


def _accounts(data: SharerData, rows: Array) -> sparse.csr_array:
    """A post as a bag of its sharers and the accounts that they follow."""
    members = data.members[rows].astype(np.float32)
    return members if "graph" in data.without else members + members @ data.graph.follows


def _fit_accounts(data: SharerData, lesson: Lesson, featuriser: State) -> State:
    bags = _accounts(data, lesson.train)
    users, idf = common_columns(bags, 200_000)
    return {"users": users, "idf": idf, "head": heads.fit_linear(weigh(bags, users, idf), lesson, 10)}


def _run_accounts(state: State, data: SharerData, rows: Array, featuriser: State) -> Array:
    bags = weigh(_accounts(data, rows), _here(data, featuriser, state["users"]), state["idf"])
    return heads.linear(state["head"], bags * ("labels" not in data.without))


GCNN: Method[SharerData] = single(
    "gcnn",
    lambda data, lesson, featuriser: fit_network(data.graphs(featuriser), lesson),
    lambda state, data, rows, featuriser: run_network(state, data.graphs(featuriser), rows),
    prepare=prepare_own,
)
STATISTICS = Method(
    "statistics",
    (heads.trees_learner("trees", lambda data, rows, featuriser: data.statistics(featuriser, beyond=False)[rows]),),
    prepare=prepare_own,
)
ENSEMBLE = Method(
    "ensemble",
    (
        *heads.three_heads(_taught, _asked),
        Learner("accounts", _fit_accounts, _run_accounts),
    ),
    members=5,
    prepare=prepare,
)
