"""Pieces that several pages use.

Users' text goes through `st.text`, a table, or `html.escape`. Anything that Streamlit reads as Markdown (labels,
captions, messages) gets it only through `literal`.
"""

import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
import streamlit as st

from fauxward import FauxwardError, Workspace
from fauxward.core.values import Arguments
from fauxward.output import figures, tablefiles


@st.cache_resource(show_spinner=False)
def workspace() -> Workspace:
    return Workspace()


def dataset() -> str:
    return str(st.session_state["dataset"])


def literal(text: object) -> str:
    """A word joiner after each mark also keeps Markdown from making links and emoji out of escaped text."""
    return re.sub(r"([:@]|(?<=www)\.)", "\\1\u2060", re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split())))


def link(page: str, label: str, icon: str | None = None, **parameters: str) -> None:
    query = {"dataset": dataset(), **parameters}
    st.page_link(
        st.session_state["pages"][page], label=literal(label), icon=icon and f":material/{icon}:", query_params=query
    )


def go_to(page: str, **parameters: str) -> None:
    st.switch_page(st.session_state["pages"][page], query_params={"dataset": dataset(), **parameters})


def plot(figure: Any, key: str, *, clickable: bool = False) -> str | None:
    """Returns the `customdata` of a clicked point."""
    figure.update_layout(template=None, paper_bgcolor="rgba(0,0,0,0)", plot_bgcolor="rgba(0,0,0,0)")
    if not clickable:
        st.plotly_chart(figure, key=key, config=figures.CONFIG)
        return None
    event = st.plotly_chart(figure, key=key, config=figures.CONFIG, on_select="rerun", selection_mode="points")
    return next((str(point["customdata"]) for point in event["selection"]["points"] if "customdata" in point), None)


def table(rows: pl.DataFrame | Sequence[Mapping[str, Any]], **options: Any) -> Any:
    """A browser rounds whole numbers past 2^53, so those are shown as text."""
    if not isinstance(rows, pl.DataFrame):
        rows = tablefiles.from_rows(list(rows[0]) if rows else [], rows)
    long = [
        column.name for column in rows.select(pl.selectors.integer()) if (column.cast(pl.Float64).abs() >= 2**53).any()
    ]
    return st.dataframe(rows.with_columns(pl.col(long).cast(pl.String)), hide_index=True, placeholder="", **options)


def download(label: str, name: str, write: Callable[[Path], object], **options: Any) -> None:
    """The file is made only when it is asked for."""

    def content() -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            write(path := Path(scratch, name))
            return path.read_bytes()

    st.download_button(
        label, content, name, "application/octet-stream", icon=":material/download:", on_click="ignore", **options
    )


def attempt(action: Callable[[], str]) -> None:
    """For a button's callback, where an error would otherwise end the page. The action says what it did."""
    try:
        st.toast(literal(action()))
    except FauxwardError as error:
        st.toast(literal(error), icon=":material/error:", duration="long")


def link_to_subject(of: str, id: str, whose: Arguments) -> None:
    """Streamlit drops from a link the parameters that the page's widgets are bound to, so these are renamed."""
    link(of, id, "open_in_new", id=id, **{f"with_{name}": value for name, value in whose.items()})


def whose_scores() -> Arguments:
    """The model and target that a link has named, so that a page shows the score that the queue showed."""
    return {name: value for name in ("model", "target") if (value := st.query_params.get(f"with_{name}"))}


def subject_id(label: str) -> str:
    """The id in the address. A bound widget would carry a post's id over to the user's page, and back."""
    given = st.query_params.get("id", "")
    if (typed := st.text_input(label, given, key=f"{label} {given}", width=520).strip()) != given.strip():
        st.query_params["id"] = typed
        st.rerun()
    return typed


def case_file(id: str, of: str) -> None:
    opened, name, whose = workspace(), dataset(), whose_scores()
    with st.popover("Case file", icon=":material/description:"):
        real = st.checkbox("Use real account names", key="real names")
        download(
            "Download as HTML",
            "case.html",
            lambda path: opened.export(name, path, what=f"{of}s", ids=[id], real_names=real, **whose),
        )
