"""One network over users, posts and claims, for the tasks `sharers` and `users`.

Labels are inputs too, masked as in UniMP (Shi et al. 2021): a node is trained under a mask that hides its own label,
and all those that a test would hold out with it. The far hops have no parameters and are computed once for each mask.
Only the last hop is learnt, on sampled neighbours, so the cost of a step does not grow with the graph.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fauxward.core.tables import Array
from fauxward.ml.data.neighbourhoods import Neighbourhoods, Seeds, edge_types_of
from fauxward.ml.data.sampling import sample_edges
from fauxward.ml.data.sharers import SharerData
from fauxward.ml.data.usergraph import LARGE
from fauxward.ml.data.users import UserData
from fauxward.ml.data.wholegraph import Edges, EdgeType
from fauxward.ml.estimators.network import Schedule, Setup, fit_network, run_network
from fauxward.ml.features import sharers, users
from fauxward.ml.features import wholegraph as whole
from fauxward.ml.features.block import Features, block
from fauxward.ml.features.graph import known_rows
from fauxward.ml.linalg import batches
from fauxward.ml.method import Learner, Method
from fauxward.ml.nn import HeteroNetwork
from fauxward.ml.state import State, TrainingSplit

MASKS = 5
FAN_OUT, SCORING_FAN_OUT = 8, 200  # neighbours by each type of edge
SCORING_BATCH = 20_000
MOST_TAUGHT, MOST_CHECKED = 20_000, 2000  # subjects that train, and that validate each epoch
MOST_LOGIT = 6
MOST_USERS, MOST_LINKS = 500_000, 5_000_000
SCHEDULE = Schedule(batch=512, rate=0.01, decay=0.01, epochs=30, patience=2, least_steps=5)


def _kind(features: Features[Any]) -> str:
    return "post" if isinstance(features.data, SharerData) else "user"


def _remember(features: Features[Any], split: TrainingSplit) -> State:
    """The training labels as counts at users: their own, or those of the posts that they wrote or shared."""
    data, classes = features.data, np.eye(split.classes, dtype=np.float32)[split.y[split.train]]
    if _kind(features) == "user":
        return {"users": data.anchor[split.train], "counts": classes, "prior": classes.mean(axis=0)}
    counts = data.members[split.train].T @ classes
    sharing = np.flatnonzero(counts.any(axis=1))
    return {"users": sharing, "counts": counts[sharing], "prior": classes.mean(axis=0)}


@block("labels", kept_on=whole.ON_WHOLE)
def _label_mass(features: Features[Any], memory: State) -> Array:
    rows = known_rows(features)[memory["users"]]
    counts = np.zeros((len(features.data.graph), len(memory["prior"])), np.float32)
    counts[rows[rows >= 0]] = memory["counts"][rows >= 0]
    return whole.label_mass(features, counts)


@block(kept_on=whole.ON_WHOLE)
def _votes(features: Features[Any], memory: State) -> dict[str, Array]:
    return whole.node_votes(features, _label_mass(features, memory), memory["prior"])


def _graph(features: Features[Any], memories: list[State], edges: Edges, edge_types: list[EdgeType]) -> Neighbourhoods:
    """With a mask for each of the `memories`."""
    each = [_votes(features, memory) for memory in memories]
    votes = {kind: np.stack([found[kind] for found in each]) for kind in each[0]}
    return Neighbourhoods(whole.node_traits(features), votes, edges, edge_types)


@dataclass(frozen=True)
class Examples:
    """Nodes with a label to learn or to check, and the mask under which each is seen."""

    kinds: Array
    nodes: Array
    masks: Array
    y: Array

    @classmethod
    def of(cls, kind: str, nodes: Array, mask: int, y: Array) -> "Examples":
        return cls(np.full(len(nodes), kind), nodes, np.full(len(nodes), mask), y)

    @classmethod
    def joined(cls, parts: list["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def _examples(features: Features[Any], hidden: TrainingSplit, mask: int, random: np.random.Generator) -> Examples:
    """The subjects that a mask hides; and for half of them, with the same label, a sharer of that post or a post of
    that user. So posts and users are learnt together, from the task's training labels alone."""
    kind, rows = _kind(features), random.permutation(hidden.val)
    if hidden.derived_labels:  # one user stands for a post, or large posts would drown the rest
        rows = rows[np.unique(hidden.groups[rows], return_index=True)[1]]
    rows = rows[: MOST_TAUGHT // MASKS]
    nodes, members = features.data.anchor[rows], whole.every(features, "post").data.members
    other, spreading = ("user", members) if kind == "post" else ("post", members.T.tocsr())
    at, counts = sample_edges(spreading.indptr, nodes, 1, random)
    keep = len(at) // 2
    others = Examples.of(other, spreading.indices[at][:keep], mask, hidden.y[rows[counts > 0]][:keep])
    return Examples.joined([Examples.of(kind, nodes, mask, hidden.y[rows]), others])


def _build(graph: Neighbourhoods, classes: int) -> nn.Module:
    widths = {kind: traits.shape[1] + graph.votes[kind].shape[2] for kind, traits in graph.traits.items()}
    return HeteroNetwork(widths, classes, graph.edge_types)


def _example_logits(
    graph: Neighbourhoods, examples: Examples, random: np.random.Generator, network: nn.Module, rows: Array
) -> Tensor:
    """[rows, classes]. The network answers type by type, so its answers are put back in the order of `rows`."""
    kinds, seeds = examples.kinds[rows], {}
    for kind in np.unique(kinds).tolist():
        nodes, masks = examples.nodes[rows[kinds == kind]], examples.masks[rows[kinds == kind]]
        seeds[kind] = Seeds(graph.x(kind, nodes, masks), nodes, masks)
    logits = network(*graph.sample(seeds, FAN_OUT, random if network.training else None))
    return torch.cat([logits[kind] for kind in seeds])[np.argsort(np.argsort(kinds, kind="stable"))]


def _fit(features: Features[Any], split: TrainingSplit) -> State:
    random, edges = np.random.default_rng(split.seed), whole.incoming(features)
    hidden = split.inner_splits(split, MASKS)
    memory = _remember(features, split)
    memories = [_remember(features, each) for each in hidden]
    if not any(len(each.val) for each in hidden):  # too few labels to hide a part, so all are hidden
        hidden, memories = [replace(split, val=split.train)], [memory | {"counts": 0 * memory["counts"]}]
    edge_types = edge_types_of(edges, ("user", "post"))
    graph = _graph(features, [*memories, memory], edges, edge_types)

    val = random.permutation(split.val)[:MOST_CHECKED]
    checked = Examples.of(_kind(features), features.data.anchor[val], len(hidden), split.y[val])
    taught = [_examples(features, each, mask, random) for mask, each in enumerate(hidden)]
    examples = Examples.joined([checked, *taught])

    val, train = np.split(np.arange(len(examples.y)), [len(val)])
    setup = Setup(partial(_build, graph), partial(_example_logits, graph, examples, random), SCHEDULE)
    trained = fit_network(setup, replace(split, y=examples.y, train=train, val=val))
    return trained | {"memory": memory, "edge_types": [list(each) for each in edge_types]}


def _predict(state: State, features: Features[Any], rows: Array) -> Array:
    kind, memory = _kind(features), state["memory"]
    edges, edge_rows = whole.subject_edges(features, kind)
    edge_types = [(source, relation, target) for source, relation, target in state["edge_types"]]
    graph = _graph(features, [memory], edges, edge_types)
    mass = _label_mass(features, memory)
    most = SCORING_FAN_OUT if features.data.graph.adjacency.nnz < LARGE else FAN_OUT

    def forward(network: nn.Module, some: Array) -> Tensor:
        x = np.hstack([whole.traits(features, kind, some), whole.votes(features, some, mass, memory["prior"])])
        seeds = Seeds(x, edge_rows[some], np.zeros(len(some), int))
        logits: Tensor = network(*graph.sample({kind: seeds}, most, None))[kind]
        return logits

    setup = Setup(partial(_build, graph), forward, SCHEDULE, partial(batches, size=SCORING_BATCH))
    # The blend cuts off larger logits, which would leave an explanation with nothing that moves the score.
    return np.asarray(MOST_LOGIT * np.tanh(run_network(setup, state, rows) / MOST_LOGIT))


def is_affordable(data: SharerData | UserData, split: TrainingSplit) -> bool:
    """Whether a default takes it in. On a larger graph it would multiply the time and memory of training."""
    return len(data.graph) <= MOST_USERS and data.graph.adjacency.nnz <= 2 * MOST_LINKS


_BLOCKS = known_rows, users.topics, whole.node_traits
FOR_POSTS = Learner("hetero", _fit, _predict, (sharers.attributes, sharers.embedding, *_BLOCKS))
FOR_USERS = Learner("hetero", _fit, _predict, (users.attributes, users.embedding, *_BLOCKS))
SHARERS = Method("hetero", (FOR_POSTS,), members=5)
USERS = Method("hetero", (FOR_USERS,), members=5)
