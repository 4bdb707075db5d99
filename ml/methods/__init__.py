"""Every method by task, the default first. A new one is a module and an entry here."""

from typing import Any

from fauxward.ml.method import Method
from fauxward.ml.methods import (
    baselines,
    comments,
    cutdown,
    fauxward,
    gnn,
    majority,
    plain_users,
    posts,
    sharers,
    tfidf,
    users,
)

_LISTED: dict[str, list[Method[Any]]] = {
    "comments": [
        comments.METHOD,
        fauxward.METHOD,
        tfidf.METHOD,
        baselines.FAUXBUSTER,
        baselines.FAKE_IMAGE,
        baselines.SAME,
        baselines.TRUTH_DISCOVERY,
        baselines.FAKE_NEWS,
    ],
    "sharers": [sharers.ENSEMBLE, sharers.GCNN, sharers.STATISTICS],
    "users": [users.METHOD, gnn.GCN, gnn.SAGE, plain_users.LABEL_PROPAGATION, plain_users.ATTRIBUTES, cutdown.METHOD],
    "posts": [posts.ENSEMBLE, posts.TEXT],
}
METHODS = {task: {method.name: method for method in (*listed, majority.METHOD)} for task, listed in _LISTED.items()}
