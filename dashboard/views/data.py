"""Bring files in, and see what a dataset holds."""

import shutil

import plotly.graph_objects as go
import polars as pl
import streamlit as st

from fauxward import InputError
from fauxward.core.results.data import Columns, Receipt
from fauxward.core.values import Arguments
from fauxward.dashboard.components import ui, uploads
from fauxward.output import figures

c = pl.col
MAPPED = ("id", "parent_id", "thread_id", "author", "created_at", "text", "likes", "label", "group", "source", "target")
NONE = "(the file has none)"


def show() -> None:
    st.title("Data")
    if not st.session_state["dataset"]:
        st.info(
            "**Start by loading a file**: a collector's export, a spreadsheet of posts and comments, or a "
            "list of follows. Fauxward then ranks what to review, and learns from your labels."
        )
        _load()
        return
    if receipt := st.session_state.get("receipt"):
        _receipt(receipt)
    overview, load, labels = st.tabs(["Overview", "Load files", "Import labels"])
    with overview:
        _overview()
    with load:
        _load()
    with labels:
        _import_labels()


def _load() -> None:
    workspace = ui.workspace()
    try:
        with uploads.chosen("data") as paths:
            if not paths:
                return
            name = st.text_input(
                "Dataset name", paths[0].name.partition(".")[0], help="A new name, or an existing one to add to."
            )
            options = _options()
            options["map"] = _mapping(workspace.columns(paths[0], **options)) if len(paths) == 1 else {}
            with st.container(horizontal=True):
                preview, load = st.button("Preview"), st.button("Load", type="primary")
            if preview or load:
                with st.spinner("Reading...", show_time=True):
                    receipt = workspace.ingest(paths, name, dry_run=preview, **options)
                if load:
                    st.session_state.update(receipt=receipt, open_dataset=name)
                    st.query_params["dataset"] = name
                    st.switch_page(st.session_state["pages"]["data"], query_params={"dataset": name})
                _receipt(receipt)
    except InputError as error:
        st.error(ui.literal(error))
        st.caption("The options that a message names are under Columns and Options above.")


def _options() -> Arguments:
    with st.expander("Options"), st.container(horizontal=True):
        edges = st.selectbox("Edges", ("the first follows the second", "reverse", "undirected"), width=240)
        return {
            "format": st.selectbox("Format", ("users", "labels", "threads", "edges", "shares"), None, width=240),
            "target": st.text_input("Target of the label column", "label", width=240),
            "concern": st.text_input("Classes of concern", placeholder="the usual words", width=240),
            "encoding": st.selectbox("Encoding", uploads.ENCODINGS, accept_new_options=True, width=240),
            "date_order": st.selectbox("Date order", ("dmy", "mdy"), None, width=240),
            "timezone": st.text_input("Time zone", "UTC", width=240),
            "decimal": st.selectbox("Decimal mark", ("point", "comma"), None, width=240),
            "sheet": st.text_input("Sheet", width=240) or None,
            "community": st.text_input("Only these communities", width=240),
            "reverse": edges == "reverse",
            "undirected": edges == "undirected",
        }


def _mapping(table: Columns) -> dict[str, str]:
    if not table["plain"]:
        return {}
    chosen = {}
    with st.expander("Columns", expanded=len(table["fields"]) < len(table["columns"])):
        ui.table(table["rows"])
        with st.container(horizontal=True):
            for field in MAPPED:
                usual, choices = table["fields"].get(field), [*table["columns"][:200], NONE]
                column = st.selectbox(
                    ui.literal(field), choices, choices.index(usual) if usual in choices else None, width=180
                )
                if column != usual:
                    chosen[field] = "" if column in (NONE, None) else column
    return chosen


def _receipt(receipt: Receipt) -> None:
    with st.container(border=True):
        state = "Preview of" if receipt["dry_run"] else "Loaded into"
        st.markdown(f"**{state} {ui.literal(receipt['dataset'])}**, as {ui.literal(', '.join(receipt['formats']))}")
        for column, name in zip(st.columns(5), ("read", "loaded", "duplicates", "skipped", "rejected"), strict=True):
            column.metric(name.capitalize(), f"{receipt.get(name):,}")
        reasons = [
            f"{count:,} {kind}: {why}."
            for kind, counts in (("skipped", receipt["skipped_reasons"]), ("rejected", receipt["rejected_reasons"]))
            for why, count in counts.items()
        ]
        for line in reasons + receipt["notes"]:
            st.caption(ui.literal(line))
        if rejected := receipt["rejected_file"]:
            ui.download("Rejected records", "rejected.jsonl", lambda path: shutil.copy(rejected, path), key=rejected)
        if receipt["dry_run"]:
            ui.table(receipt["preview"])
        else:
            if receipt["next"]:
                ui.link("claims", "Next: find its claims", "campaign")
            ui.link("queue", "Open the queue", "checklist")


def _overview() -> None:
    stats = ui.workspace().stats(ui.dataset())
    for column, name in zip(st.columns(6), ("posts", "comments", "users", "follows", "shares", "orphans"), strict=True):
        column.metric(name.capitalize(), f"{stats.get(name):,}", border=True)
    left, right = st.columns(2)
    if (posts := ui.workspace().overview(ui.dataset())).height:
        whole = posts.filter(~c.placeholder, c.missing == 0).height
        st.caption(
            f"{whole:,} of {posts.height:,} threads have no known gap. {stats['placeholder_posts']:,} posts and "
            f"{stats['placeholder_comments']:,} comments are referred to but missing; an orphan answers one of those. "
            "The queue's Export lists their ids."
        )
    if (dated := posts.drop_nulls("created_at")).height:
        days = dated.group_by(c.created_at.dt.date()).len()
        bars = go.Histogram(
            x=days["created_at"].to_list(),
            y=days["len"].to_list(),
            histfunc="sum",
            nbinsx=80,
            marker_color=figures.BLUE,
        )
        with left:
            ui.plot(figures.figure([bars], "Posts over time"), "activity")
    for target in stats["targets"][:3]:
        colours = [figures.ORANGE if name in target["concern"] else figures.BLUE for name in target["classes"]]
        bars = go.Bar(
            x=[figures.literal(name) for name in target["classes"]],
            y=list(target["classes"].values()),
            marker_color=colours,
        )
        with right:
            title = figures.literal(f"Labels of {target['of']}s: {target['target']}")
            ui.plot(
                figures.figure([bars], title, xaxis={"type": "category"}), f"labels {target['of']} {target['target']}"
            )
    if not stats["targets"]:
        right.info("No labels yet. Label a few dozen in the queue, and you can train a model.")


def _import_labels() -> None:
    upload = st.file_uploader("A table with the columns id and label, and perhaps by, note and evidence")
    target = st.text_input("Target", placeholder="the one with most labels", width=300) or None
    encoding = st.selectbox("Encoding of the table", uploads.ENCODINGS, accept_new_options=True, width=300)
    new_class = st.checkbox("Allow new classes")
    if upload and st.button("Import", type="primary"):
        with uploads.saved([upload]) as paths:
            done = ui.workspace().import_labels(
                paths[0], ui.dataset(), target=target, by=st.session_state["by"], new_class=new_class, encoding=encoding
            )
        st.success(f"Added {done['labelled']:,} labels; {done['unchanged']:,} were already there.")
        if done["outdated"]:
            st.info(f"{done['outdated']:,} of those have since been undone or corrected, and stay so.")
