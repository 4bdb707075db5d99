"""A post's or user's score, its evidence and its labels."""

import time
from dataclasses import dataclass

import plotly.graph_objects as go
import streamlit as st

from fauxward.core.results.labels import LabelEntry, Labelled
from fauxward.core.results.review import Judgements
from fauxward.core.results.scores import Explanation, ScoreRun
from fauxward.core.values import Arguments
from fauxward.dashboard.components import ui
from fauxward.output import figures

DOUBLE_CLICK = 0.5  # seconds
FIRST_CLASSES = {"post": ("false", "true"), "user": ("spreader", "regular")}


def classes(of: str, target: str, run: ScoreRun | None = None) -> list[str]:
    """The model's classes and the labels', those of concern first. A target with too few is given the usual ones."""
    targets = ui.workspace().targets(ui.dataset())
    known = next((each for each in targets if (each["of"], each["target"]) == (of, target)), None)
    names = list(dict.fromkeys([*(run["classes"] if run else ()), *(known["classes"] if known else ())]))
    names = names if len(names) > 1 else list(dict.fromkeys([*FIRST_CLASSES[of], *names]))
    concern = (known and known["concern"]) or (run["concern"] if run else FIRST_CLASSES[of][:1])
    return sorted(names, key=lambda name: name not in concern)


@dataclass
class Clicks:
    """A second click stops the script at its next use of `st.session_state`, so what must be kept is in here."""

    button: object = None
    at: float = 0
    last_label: Labelled | None = None

    def is_stray(self, button: object) -> bool:
        """After the first half of a double click, another button may have moved under the pointer."""
        if button != self.button and time.monotonic() - self.at < DOUBLE_CLICK:
            return True
        self.button, self.at = button, time.monotonic()
        return False


def clicks() -> Clicks:
    found: Clicks = st.session_state.setdefault("clicks", Clicks())
    return found


def name_or_remind() -> str:
    if not (by := str(st.session_state["by"]).strip()):
        st.toast("Enter your name in the sidebar first.", icon=":material/error:")
    return by


def label(id: str, of: str, target: str, name: str, model: str | None, form: str = "") -> None:
    if (memory := clicks()).is_stray((id, name)):
        return
    if not (by := name_or_remind()):
        return
    more: Arguments = {field: st.session_state.get(f"{form} {field}") for field in ("note", "evidence")}

    def add() -> str:
        done = ui.workspace().label(
            id, name, ui.dataset(), target=target, of=of, by=by, new_class=True, model=model, **more
        )
        memory.last_label = done
        return f"Labelled {id} as {name}."

    ui.attempt(add)


def undo(given: Labelled) -> None:
    if (memory := clicks()).is_stray(given["entry"]):
        return
    memory.last_label = None

    def take_back() -> str:
        ui.workspace().undo(given["id"], given["dataset"], of=given["of"], by=given["by"], entry=given["entry"])
        return f"Took back your label {given['class']} of {given['id']}."

    ui.attempt(take_back)


def labels_panel(id: str, of: str, usual: str, history: list[LabelEntry], disputed: dict[str, dict[str, str]]) -> None:
    """`usual` is the target that is offered first."""
    workspace, by, kind = ui.workspace(), st.session_state["by"].strip(), "post" if of == "claim" else of
    targets = list(
        dict.fromkeys([usual, *(each["target"] for each in workspace.targets(ui.dataset()) if each["of"] == kind)])
    )
    target = st.selectbox("Target", targets, width=240) if len(targets) > 1 else targets[0]
    model = ui.whose_scores().get("model") if target == usual else None
    run = next(
        (each for each in workspace.last_runs(ui.dataset()) if (each["of"], each["target"]) == (kind, target)), None
    )
    with st.form("label", clear_on_submit=True, enter_to_submit=False):
        st.text_input("Note", key="label note")
        st.text_input("Link to evidence", key="label evidence")
        with st.container(horizontal=True):
            for name in classes(kind, target, run):
                st.form_submit_button(ui.literal(name), on_click=label, args=(id, of, target, name, model, "label"))
    if words := disputed.get(target):
        st.warning(ui.literal("Labellers disagree: " + "; ".join(f"{who} says {name}" for who, name in words.items())))
    own = [each for each in history if (each["target"], each["source"], each["by"]) == (target, "person", by)]
    if last := next((each for each in reversed(own) if not each["undone"]), None):
        given: Labelled = {
            "id": id,
            "dataset": ui.dataset(),
            "of": of,
            "target": target,
            "by": by,
            "class": str(last["class"]),
            "labelled": 1,
            "entry": last["revision"],
        }
        text = ui.literal(f"Undo my label {last['class']}")
        st.button(text, f"undo {last['revision']}", icon=":material/undo:", on_click=undo, args=(given,))
    if history:
        shown = ("target", "class", "by", "claim", "note", "evidence", "in_force", "undone")
        ui.table(
            [
                {"when": each["at"][:16].replace("T", " ")} | {key: each.get(key) for key in shown}
                for each in history[::-1]
            ]
        )


def warnings(found: Judgements) -> None:
    if not (score := found["score"]):
        return
    if score.get("unreliable"):
        st.warning(ui.literal(f"Do not rely on the model {score['model']}: {score['unreliable']}."))
    if score.get("caveat"):
        st.warning(f"Too little evidence: {ui.literal(score['caveat'])}.")


def score_metric(found: Judgements) -> None:
    score = found["score"]
    if found["random"]:
        st.metric("Random item", "?", help="Its score is hidden until someone labels it, to measure the model fairly.")
    elif score and score["predicted"]:
        about = f"The model {score['model']} predicts {score['predicted']}. A score is a lead, not a verdict."
        about += f" It may be out of date: {found['stale']}." if found["stale"] else ""
        st.metric(
            ui.literal(f"Probability of {' or '.join(score['of_concern'])}"),
            f"{score['concern']:.0%}",
            help=ui.literal(about),
        )
        st.caption(ui.literal(f"by {score['model']}" + (f", version {score['version']}" if score["version"] else "")))
    else:
        st.metric("Score", "no guess" if score else "not scored")


def evidence_panel(id: str, found: Judgements) -> Explanation | None:
    """Explaining runs the model, so it waits to be asked."""
    workspace, score, history, why = ui.workspace(), found["score"], found["scores"], None
    if not score or not score["predicted"]:
        st.info("Label this random item to see its score." if found["random"] else "There is no score to explain yet.")
        return None
    key = ui.dataset(), id, score["model"], score["at"]
    if score["version"]:  # someone's own scores have no model to run
        if st.session_state.get("explained", (None,))[0] != key and st.button("Explain this score", type="primary"):
            with st.spinner("Trying the model without each part..."):
                st.session_state["explained"] = (
                    key,
                    workspace.explain(f"{score['model']}@{score['version']}", id, ui.dataset()),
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
        if why["other_posts"]:
            st.markdown("**Other posts that moved it**")
        for each in why["other_posts"]:
            with st.container(border=True, gap=None):
                st.text(each["text"])
                ui.link("post", f"{100 * each['effect']:+.1f} points", "forum", id=each["id"])
        shares = ", ".join(f"{name} {each['share']:.0%}" for name, each in why["feature_groups"].items())
        st.caption(f"Shares of the feature groups: {shares}.")
    if (
        len(
            runs := [
                each
                for each in history
                if each["predicted"] and not each["as_of"] and each["target"] == score["target"]
            ]
        )
        > 1
    ):
        lines = [
            go.Scatter(x=[each["at"] for each in own], y=[each["concern"] for each in own], name=figures.literal(model))
            for model in dict.fromkeys(each["model"] for each in runs)
            if (own := [each for each in runs if each["model"] == model])
        ]
        ui.plot(figures.figure(lines, "Score over time", yaxis={"range": [0, 1.05]}, height=240), "history")
    return why
