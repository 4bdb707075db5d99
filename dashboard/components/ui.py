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
from streamlit.delta_generator import DeltaGenerator

from fauxward import FauxwardError, Workspace
from fauxward.core.values import Arguments, Row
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


def choose_row(rows: Sequence[Mapping[str, Any]], page: str, column: str, key: str) -> None:
    """A table in which choosing a row opens a page, at the id in one column."""
    if chosen := table(rows, key=key, on_select="rerun", selection_mode="single-row")["selection"]["rows"]:
        go_to(page, id=rows[chosen[0]][column])


def download(label: str, name: str, write: Callable[[Path], object], **options: Any) -> None:
    """The file is made only when it is asked for."""

    def content() -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            write(path := Path(scratch, name))
            return path.read_bytes()

    st.download_button(
        label, content, name, "application/octet-stream", icon=":material/download:", on_click="ignore", **options
    )


def pages(total: int, size: int, key: str) -> tuple[DeltaGenerator, int]:
    """A place for a list, with the choice of page beneath it. Returns the place, and the offset of that page."""
    listed, count = st.container(), -(-total // size)
    page = st.number_input(f"Page, of {count:,}", 1, count, key=key, width=160) if count > 1 else 1
    return listed, (page - 1) * size


def quote(row: Row) -> None:
    """A post or reply of any dataset, with a link to its thread."""
    with st.container(border=True, gap=None):
        st.text((row["text"] or "(no text)")[:1000])
        name = row.get("dataset", dataset())
        what = "A known image" if not name else "A post" if row["id"] == row["post"] else "A reply"
        where = f" in {name}" if name not in (None, dataset()) else ""
        label = what + where + (f", {row['created_at']:%Y-%m-%d %H:%M} UTC" if row["created_at"] else "")
        if name:
            link("post", label, "forum", id=row["post"], dataset=name)
        else:
            st.caption(literal(label))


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
        shown = of == "post" and st.checkbox("Show its pictures", help="They may show faces and names.")
        download(
            "Download as HTML",
            "case.html",
            lambda path: opened.export(
                name, path, what=f"{of}s", ids=[id], real_names=real, with_images=shown, **whose
            ),
        )
