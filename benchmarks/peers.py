"""The usual recipes, written as a competent user would from each library's documentation."""

import io
import json

import numpy as np
import torch
import zstandard
from textblob import TextBlob
from torch_geometric.nn import dense_diff_pool
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_dense_adj, to_dense_batch

from fauxward.ml.nn.fauxward import FauxWard

BATCH = 10_000
MERGE_POSTS = """UNWIND $rows AS row
MERGE (p:Post {dataset: $dataset, id: row.id})
SET p.text = row.text, p.created_at = datetime({epochSeconds: row.created_at}), p.likes = row.likes
MERGE (u:User {dataset: $dataset, id: row.author})
MERGE (u)-[:WROTE]->(p)"""
MERGE_COMMENTS = """UNWIND $rows AS row
MERGE (c:Comment {dataset: $dataset, id: row.id})
SET c.text = row.text, c.created_at = datetime({epochSeconds: row.created_at}), c.likes = row.likes
MERGE (u:User {dataset: $dataset, id: row.author})
MERGE (u)-[:WROTE]->(c)
MERGE (p:%s {dataset: $dataset, id: row.parent_id})
MERGE (c)-[:REPLIES_TO]->(p)"""


def merge_threads(db, dataset, rows):
    posts = {row["id"] for row in rows if not row["parent_id"]}
    work = {
        MERGE_POSTS: [row for row in rows if not row["parent_id"]],
        MERGE_COMMENTS % "Post": [row for row in rows if row["parent_id"] in posts],
        MERGE_COMMENTS % "Comment": [row for row in rows if row["parent_id"] and row["parent_id"] not in posts],
    }
    with db.session(write=True) as session:
        for query, some in work.items():
            for start in range(0, len(some), BATCH):
                session.run(query, dataset=dataset, rows=some[start : start + BATCH]).consume()


def comment_rows(db, dataset, most):
    query = """MATCH (c:Comment {dataset: $dataset})-[:REPLIES_TO]->(p) WHERE c.id IS NOT NULL
    OPTIONAL MATCH (u)-[:WROTE]->(c)
    RETURN c.id AS id, p.id AS parent, u.id AS author, c.text AS text, c.created_at AS created_at, c.likes AS likes
    LIMIT $most"""
    with db.session() as session:
        return session.run(query, dataset=dataset, most=most).data()


def edge_rows(db, dataset, most):
    query = "MATCH (a:User {dataset: $dataset})-[:FOLLOWS]->(b) WHERE a.id IS NOT NULL RETURN a.id, b.id LIMIT $most"
    index = {}
    with db.session() as session:
        pairs = [
            [index.setdefault(id, len(index)) for id in row] for row in session.run(query, dataset=dataset, most=most)
        ]
    return torch.tensor(pairs).T, list(index)


def sampled_batch(db, dataset, seeds, x, index):
    query = """UNWIND $seeds AS id MATCH (a:User {dataset: $dataset, id: id})
    CALL (a) { MATCH (a)-[:FOLLOWS]->(b) RETURN b ORDER BY rand() LIMIT 10 }
    CALL (b) { MATCH (b)-[:FOLLOWS]->(c) WITH c ORDER BY rand() LIMIT 5 RETURN collect(c.id) AS further }
    RETURN a.id, b.id, further"""
    pairs = []
    for a, b, further in db.read(query, dataset=dataset, seeds=seeds):
        pairs += [(index[b], index[a]), *((index[c], index[b]) for c in further)]
    nodes, edges = torch.tensor(pairs).T.unique(return_inverse=True)
    return x[nodes], edges


def set_scores(db, dataset, rows):
    query = """UNWIND $rows AS row MATCH (u:User {dataset: $dataset, id: row.id})
    SET u.concern = row.concern, u.predicted = row.predicted, u.probabilities = row.probabilities"""
    with db.session(write=True) as session:
        for start in range(0, len(rows), BATCH):
            session.run(query, dataset=dataset, rows=rows[start : start + BATCH]).consume()


def polarities(texts):
    return np.array([TextBlob(text or "").sentiment.polarity for text in texts])


class DenseFauxWard(FauxWard):
    """The same network and weights, over padded dense batches with PyG's `dense_diff_pool`."""

    def forward(self, x, edge_index, batch):
        edge_index, weights = gcn_norm(edge_index.as_tensor(), num_nodes=len(x))
        adjacency = to_dense_adj(edge_index, batch, weights)
        x, mask = to_dense_batch(x, batch)
        h = (adjacency @ self.conv(x)).relu()
        h, pooled, _, _ = dense_diff_pool(h, adjacency, self.assign(h), mask)
        return self.read_out(h, pooled, batch.bincount())


def dump_lines(path):
    with path.open("rb") as file:
        stream = zstandard.ZstdDecompressor(max_window_size=2**31).stream_reader(file)
        yield from io.TextIOWrapper(stream, encoding="utf-8")


def filter_dump(path, subreddit):
    return [record for record in map(json.loads, dump_lines(path)) if record["subreddit"] == subreddit]
