"""Fauxward's networks, as ordinary PyG modules: `network(x, edge_index, batch)`, or `(x, edge_index)` for nodes."""

from fauxward.ml.nn.fauxward import FauxWard
from fauxward.ml.nn.gcn import GCN
from fauxward.ml.nn.graph_sage import GraphSAGE
from fauxward.ml.nn.hetero_network import HeteroNetwork
from fauxward.ml.nn.post_network import PostNetwork
from fauxward.ml.nn.reply_network import ReplyNetwork

__all__ = ["GCN", "FauxWard", "GraphSAGE", "HeteroNetwork", "PostNetwork", "ReplyNetwork"]
