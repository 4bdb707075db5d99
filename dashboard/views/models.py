"""Train, evaluate, compare and manage models. The work runs in other processes."""

import re
from typing import cast

import streamlit as st

from fauxward.core.rates import error_rates, in_words
from fauxward.core.results.evaluation import Evaluation
from fauxward.core.results.models import ModelInfo
from fauxward.core.statements import GOOD_NEWS
from fauxward.core.values import Arguments
from fauxward.dashboard.components import background, ui
from fauxward.dashboard.components.background import AUTOMATIC
from fauxward.output import figures, pages

FIGURES = ("accuracy", "macro_f1", "auc", "mcc", "precision", "recall", "ece")


def show() -> None:
    st.title("Models")
    background.watch()
    saved, new = st.tabs(
        ["Saved models", "Train or evaluate"],
        default=None if ui.workspace().models()["models"] else "Train or evaluate",
    )
    with saved:
        _saved()
    with new:
        _new()


def _new() -> None:
    dataset, stats = ui.dataset(), ui.workspace().stats(ui.dataset())
    if not stats["targets"]:
        st.info(
            "This dataset has no labels yet. Label some in the queue, or score it with a "
            "model trained on another dataset."
        )
        return
    labelled = {each["of"] for each in stats["targets"]}
    possible = (each for each in ui.workspace().tasks() if stats.get(each["needs"]))
    tasks = {each["name"]: each for each in sorted(possible, key=lambda each: each["of"] not in labelled)}
    with st.container(horizontal=True):
        about = "; ".join(f"{name} scores {each['about']}" for name, each in tasks.items())
        task = tasks[st.selectbox("Task", list(tasks), help=f"{about.capitalize()}.")]
        targets = [each["target"] for each in stats["targets"] if each["of"] == task["of"]] or ["spreader"]
        options: Arguments = {"dataset": dataset, "target": st.selectbox("Target", targets)}
        method = st.selectbox("Method", task["methods"])
        options["split"] = st.selectbox(
            "Test on",
            (AUTOMATIC, "group", "time", "random", "given"),
            help="Automatic takes the hardest split that the data allows.",
        )
        if "encoder" in task["options"]:
            options["encoder"] = st.selectbox(
                "Encoder", (AUTOMATIC, "accurate", "fast", "lsa"), help="Only lsa needs no download."
            )
    options["without_post"] = "with_post" in task["options"] and st.checkbox("From replies alone, blind to the post")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", re.sub(r"[^\w.-]+", "-", f"{dataset}-{task['name']}").strip("-."), width=300)
        st.button(
            "Train",
            type="primary",
            on_click=background.start,
            args=(f"Training {name}", "train", task["name"]),
            kwargs=options | {"name": name, "method": method},
        )
        early = {"early": "as_of" in task["options"]}
        st.button(
            "Compare methods",
            on_click=background.start,
            args=(f"Comparing methods on {dataset}", "evaluate", task["name"]),
            kwargs=options | early,
        )
    reports = (each["result"] for each in ui.workspace().in_background() if each["command"] == "evaluate")
    if report := next((each for each in reports if each.get("dataset") == dataset and "findings" in each), None):
        st.subheader("Methods side by side")
        _report(cast(Evaluation, report), "compared")


def _saved() -> None:
    workspace, dataset = ui.workspace(), ui.dataset()
    listed = workspace.models()
    cards = {card["name"]: card for card in listed["models"] + listed["starters"]}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = sorted(cards, key=lambda name: cards[name]["dataset"] != dataset)
        name = st.selectbox("Model", names, key=f"model of {names}", width=260)  # a new model takes a starter's place
        in_use, versions = cards[name]["in_use"], cards[name]["versions"][::-1]
        version = st.selectbox(
            "Version", versions, versions.index(in_use), lambda n: f"{n} (in use)" if n == in_use else str(n), width=140
        )
        reference, here = f"{name}@{version}", {"dataset": dataset}
        st.button(
            "Score this dataset",
            type="primary",
            on_click=background.start,
            args=(f"Scoring {dataset}", "score", reference),
            kwargs=here,
        )
        st.button(
            "Retrain",
            disabled="about" in cards[name],
            help="Train a new version with the newer labels, and judge it against the one in use.",
            on_click=background.start,
            args=(f"Retraining {name}", "retrain", name),
            kwargs={"no_promote": True},
        )
        if version != in_use:
            st.button(
                "Promote" if version > in_use else "Roll back",
                help="Put this version in use, and bring its scores up to date.",
                on_click=background.start,
                args=(f"Putting {reference} in use", "models", reference),
                kwargs={"promote": True},
            )
    card = workspace.models(reference)
    about = (
        f"Method {card['method']} for the task {card['task']}, trained on {card['labels']:,} labels of "
        f"{card['dataset']} on {card['trained_at'][:10]}."
    )
    st.caption(ui.literal(about + (f" Encoder: {card['encoder']}." if card["encoder"] else "")))
    for title, words in card.get("about", {}).items():
        st.text(f"{title.replace('_', ' ').capitalize()}: {words}")
    if card.get("builds_on"):
        st.caption(f"It builds on {card['builds_on']}, which its labels showed to help.")
    if version != in_use and st.button("Compare with the version in use"):
        compared = workspace.compare([f"{name}@{in_use}", reference])
        if compared["models"]:
            ui.table([{"model": model, **row} for model, row in compared["models"].items()])
        else:
            st.info(f"Only {compared['held_out']} labels are new to both, too few to compare on.")
    if card["evaluation"]:
        _report(card["evaluation"], "saved")
        _threshold(card)
    else:
        st.warning("This model has no evaluation, so nothing is known of its accuracy.")
    for label, words in card["typical_words"].items():
        st.text(f"Typical of {label}: {', '.join(words)}")


def _report(report: Evaluation, key: str) -> None:
    for finding in report["findings"]:
        (st.success if finding["kind"] in GOOD_NEWS else st.warning)(ui.literal(finding["text"]))
    st.caption(ui.literal(f"Split: {report['protocol']}; {report['tested']:,} tested in {report['folds']} folds."))
    rows = (
        {
            "method": name,
            **{key: each.get(key) for key in FIGURES},
            "macro_f1, 95%": " to ".join(f"{end:.2f}" for end in each["intervals"]["macro_f1"]),
        }
        for name, each in report["methods"].items()
    )
    ui.table(list(rows))
    columns = st.columns(2)
    for number, plot in enumerate(figures.of_report(report)):
        with columns[number % 2]:
            ui.plot(plot, f"{key} {number}")
    ui.download("Report as HTML", "report.html", lambda path: pages.write_report(report, path), key=key)


def _threshold(card: ModelInfo) -> None:
    st.subheader("Threshold")
    assert card["errors"] and card["evaluation"]
    errors, roc = card["errors"], card["evaluation"]["methods"][card["method"]]["roc"]
    if not all(each["too_few"] for each in errors.values()) and st.toggle("Try another threshold"):
        cut = st.slider("Flag at a probability of", 0.0, 1.0, round(card["threshold"], 2), 0.01)
        at = max(place for place, each in enumerate(roc["threshold"]) if each >= cut)
        errors = error_rates(roc["hits"][at], roc["false_alarms"][at], roc["hits"][-1], roc["false_alarms"][-1])
    for column, (name, each) in zip(st.columns(3), errors.items(), strict=True):
        column.metric(name.capitalize(), f"{each['count']:,} of {each['of']:,}")
        column.caption(in_words(each).partition("(")[2].rstrip(")").capitalize())
    st.caption(
        f"Counted on the test rows, which chose no weight and no threshold. The model's own threshold is "
        f"{card['threshold']:.2f}; trying another does not change it."
    )
