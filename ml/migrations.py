"""Models of an earlier format, brought up to date as they are read. Their files stay as they are."""

from typing import Any

import numpy as np

from fauxward.core import statements
from fauxward.ml.state import State
from fauxward.ml.tasks import TASKS

REMEMBERED = (("anchors", "y", "classes"), ("users", "counts", "places", "labels"))  # by a learner of users; of sharers
RENAMED_LAYERS = {"convolve": "conv", "convolve_clusters": "cluster_conv", "layers": "convs"}


def card_from_1(card: State) -> State:
    request, report = dict(card["request"]), card["evaluation"]
    request |= {"options": request.pop("choices"), "always_interactions": False}
    if report:
        for figures in report["methods"].values():
            figures["calibration"]["predicted"] = figures["calibration"].pop("said")
        report["findings"] = [statements.stored(line) for line in report["verdict"]]
        unreliable = "failed_test" if report["findings"][0]["kind"] == "at_chance" else None
    else:
        unreliable = None if card["validation"] else "untested"
    return card | {
        "request": request,
        "of": TASKS[card["task"]].of,
        "depends_on": "thread" if card["task"] == "comments" else "dataset",
        "unreliable": unreliable and statements.WORDING[unreliable],
    }


def state_from_1(state: State) -> State:
    blocks = state.pop("featuriser")
    blocks.pop("with_post", None)
    if "ids" in blocks:
        blocks["known_users"] = {"ids": blocks.pop("ids"), "degree": blocks.pop("degree")}
    if "centre" in (encoder := blocks.get("encoder", {})):
        from fauxward.ml.pretrained import prefix_by_name

        encoder["pretrained"] = {"name": encoder["name"], "prefix": prefix_by_name(encoder["name"])}
    members = [_member(each) for each in state["members"]]
    return state | {"blocks": blocks, "members": members, "vocabulary": state.pop("familiar")}


def _member(learners: State) -> State:
    """Each learner had its own copy of the labels that it remembered."""
    blocks = {}
    for state in learners.values():
        for keys in REMEMBERED:
            if state.keys() >= set(keys):
                blocks["labels"] = {key: state.pop(key) for key in keys}
        if isinstance(state.get("weights"), dict):
            parts = ((name.partition("."), value) for name, value in state["weights"].items())
            state["weights"] = {
                f"{RENAMED_LAYERS.get(layer, layer)}.{rest}": value for (layer, _, rest), value in parts
            }
        if "roots" in (head := state.get("head", state)):
            head["onnx"] = np.frombuffer(_as_onnx(head), np.uint8)
    return {"blocks": blocks, "learners": learners}


def _as_onnx(forest: State) -> bytes:
    """The trees were arrays over all their nodes, in which a leaf is its own child. The output is their logits."""
    from onnx import TensorProto, helper, numpy_helper

    node, (left, right) = np.arange(len(forest["cut"])), forest["children"].reshape(-1, 2).T
    tree = np.searchsorted(forest["roots"], node, side="right") - 1
    root, is_leaf, outputs = forest["roots"][tree], left == node, forest["values"].shape[1]
    leaf, output = np.repeat(node[is_leaf], outputs), np.tile(np.arange(outputs), is_leaf.sum())
    lists: dict[str, Any] = {
        "nodes_treeids": tree,
        "nodes_nodeids": node - root,
        "nodes_featureids": forest["feature"],
        "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ"),
        "nodes_truenodeids": np.where(is_leaf, 0, left - root),
        "nodes_falsenodeids": np.where(is_leaf, 0, right - root),
        "target_treeids": tree[leaf],
        "target_nodeids": leaf - root[leaf],
        "target_ids": output,
    }
    ensemble = helper.make_node(
        "TreeEnsembleRegressor",
        ["x"],
        ["logits"],
        domain="ai.onnx.ml",
        n_targets=outputs,
        nodes_values_as_tensor=numpy_helper.from_array(forest["cut"].astype(np.float64)),
        target_weights_as_tensor=numpy_helper.from_array(forest["values"][leaf, output].astype(np.float64)),
        **{name: values.tolist() for name, values in lists.items()},
    )
    x = helper.make_tensor_value_info("x", TensorProto.DOUBLE, [None, None])
    logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, [None, outputs])
    graph, versions = helper.make_graph([ensemble], "trees", [x], [logits]), [("ai.onnx.ml", 3), ("", 17)]
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid(*each) for each in versions], ir_version=8)
    return bytes(model.SerializeToString())
