"""FauxWard as in the paper. It reads the comments, and never the post."""

from fauxward.ml.estimators.network import Schedule, Setup, network_learner
from fauxward.ml.features.texts import lsa_vectors
from fauxward.ml.features.threads import paper_graphs
from fauxward.ml.method import Method
from fauxward.ml.nn import FauxWard

SCHEDULE = Schedule(rate=2e-3, epochs=40, patience=4)
NETWORK = network_learner(
    "fauxward", lambda features: Setup.for_graphs(FauxWard, paper_graphs(features), SCHEDULE), lsa_vectors
)
METHOD = Method("fauxward", (NETWORK,), depends_on="thread")
