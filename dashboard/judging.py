"""A post's or user's score, its evidence and its labels."""

from functools import partial
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from fauxward import figures
from fauxward.dashboard import ui

FIRST_CLASSES = {"post": ("false", "true"), "user": ("spreader", "regular")}


def classes(of: str, target: str, run: dict[str, Any] | None = None) -> list[str]:
    """The model's classes and the labels', those of concern first. A target with too few is given the usual ones."""
    known = next(
        (each for each in ui.workspace().targets(ui.dataset()) if (each["of"], each["target"]) == (of, target)), {}
    )
    names = list(dict.fromkeys([*(run["classes"] if run else ()), *known.get("classes", ())]))
    names = names if len(names) > 1 else list(dict.fromkeys([*FIRST_CLASSES[of], *names]))
    concern = known.get("concern") or (run["concern"] if run else FIRST_CLASSES[of][:1])
    return sorted(names, key=lambda name: name not in concern)


def label(id: str, of: str, target: str, name: str, audit_of: str | None = None, form: str = "") -> None:
    if not (by := st.session_state["by"].strip()):
        st.toast("Enter your name in the sidebar first.", icon=":material/error:")
        return
    more: dict[str, Any] = {field: st.session_state.get(f"{form} {field}") for field in ("note", "evidence")}
    add = partial(ui.workspace().label, id, name, ui.dataset(), target=target, of=of, by=by, new_class=True)
    ui.attempt(lambda: add(audit_of=audit_of, **more), f"Labelled {id} as {name}.")
    st.session_state["last label"] = ui.dataset(), id, of, target


def undo(dataset: str, id: str, of: str, target: str) -> None:
    st.session_state.pop("last label", None)
    ui.attempt(
        lambda: ui.workspace().undo(id, dataset, target=target, of=of, by=st.session_state["by"].strip()), "Undone."
    )


def labels_panel(id: str, of: str, history: list[dict[str, Any]], score: dict[str, Any] | None) -> None:
    targets = [each["target"] for each in ui.workspace().targets(ui.dataset()) if each["of"] == of]
    targets = list(dict.fromkeys([*([score["target"]] if score else ()), *targets])) or ["label"]
    target = st.selectbox("Target", targets, width=240) if len(targets) > 1 else targets[0]
    run = {"classes": score["classes"], "concern": score["of_concern"]} if score and score["target"] == target else None
    with st.form("label", clear_on_submit=True, enter_to_submit=False):
        st.text_input("Note", key="label note")
        st.text_input("Link to evidence", key="label evidence")
        with st.container(horizontal=True):
            for name in classes(of, target, run):
                st.form_submit_button(
                    ui.literal(name), on_click=label, args=(id, of, target, name), kwargs={"form": "label"}
                )
    standing = {
        each["by"]: each["class"]
        for each in history
        if each["target"] == target and each["class"] and not each["undone"]
    }
    if len(set(standing.values())) > 1:
        st.warning(ui.literal("Labellers disagree: " + "; ".join(f"{by} says {name}" for by, name in standing.items())))
    if st.session_state["by"].strip() in standing:
        st.button("Undo my label", icon=":material/undo:", on_click=undo, args=(ui.dataset(), id, of, target))
    if history:
        shown = ("target", "class", "by", "note", "evidence", "in_force", "undone")
        ui.table(
            [{"when": each["at"][:16].replace("T", " ")} | {key: each[key] for key in shown} for each in history[::-1]]
        )


def latest(history: list[dict[str, Any]]) -> dict[str, Any] | None:
    return next((score for score in reversed(history) if score["as_of"] is None), None)


def score_metric(score: dict[str, Any] | None) -> None:
    if score and score["predicted"]:
        about = f"The model {score['model']} predicts {score['predicted']}. A score is a lead, not a verdict."
        st.metric(
            ui.literal(f"Probability of {' or '.join(score['of_concern'])}"),
            f"{score['concern']:.0%}",
            help=ui.literal(about),
        )
    else:
        st.metric("Score", "no guess" if score else "not scored")


def evidence_panel(id: str, history: list[dict[str, Any]]) -> dict[str, Any] | None:
    """Explaining runs the model, so it waits to be asked."""
    home, score, why = ui.workspace(), latest(history), None
    if not score or not score["predicted"]:
        st.info("There is no score to explain yet.")
        return None
    key = ui.dataset(), id, score["model"], score["at"]
    if score["model"] in home.store.names():
        if st.session_state.get("explained", (None,))[0] != key and st.button("Explain this score", type="primary"):
            with st.spinner("Trying the model without each part..."):
                st.session_state["explained"] = (
                    key,
                    home.explain(f"{score['model']}@{score['version']}", id, ui.dataset()),
                )
        if st.session_state.get("explained", (None,))[0] == key:
            why = st.session_state["explained"][1]
    if why:
        sides = {"evidence": f"Towards {why['predicted']}", "counter_evidence": "Against"}
        for column, (side, title) in zip(st.columns(2), sides.items(), strict=True):
            column.markdown(f"**{ui.literal(title)}**")
            for each in why[side]:
                with column.container(border=True, gap=None):
                    st.text(each.get("text") or each.get("name") or each["id"])
                    st.caption(f"{100 * each['effect']:+.1f} points")
        shares = ", ".join(f"{name} {each['share']:.0%}" for name, each in why["feature_groups"].items())
        st.caption(f"Shares of the feature groups: {shares}.")
    if len(runs := [each for each in history if each["predicted"] and each["as_of"] is None]) > 1:
        lines = [
            go.Scatter(x=[each["at"] for each in own], y=[each["concern"] for each in own], name=figures.literal(model))
            for model in dict.fromkeys(each["model"] for each in runs)
            if (own := [each for each in runs if each["model"] == model])
        ]
        ui.plot(figures.figure(lines, "Score over time", yaxis={"range": [0, 1.05]}, height=240), "history")
    return why
