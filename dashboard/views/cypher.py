"""Read-only Cypher, as a table or a graph."""

from collections.abc import Iterator
from typing import Any

import polars as pl
import streamlit as st

from fauxward import FauxwardError
from fauxward.core import schema
from fauxward.core.results.data import QueryResult
from fauxward.core.values import Json
from fauxward.dashboard.components import drawing, ui
from fauxward.output import tablefiles

SECONDS, MOST_ROWS, MOST_NODES = 20, 5000, 400


def show() -> None:
    workspace = ui.workspace()
    st.title("Cypher")
    with st.expander("Schema"):
        st.code(schema.describe(), None)
    saved = workspace.queries()
    known = saved["built_in"] | saved["own"]
    chosen = st.selectbox("Saved query", list(known), key="query", bind="query-params")
    with st.form("cypher", border=False):
        text = st.text_area("Query", known[chosen], height=200, key=f"text of {chosen}")
        st.caption(
            f"Read-only, for at most {SECONDS} seconds and {MOST_ROWS:,} rows. `$dataset` is the chosen dataset."
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            run = st.form_submit_button("Run", type="primary")
            name = st.text_input("Name", placeholder="a name to save it under", label_visibility="collapsed", width=260)
            if st.form_submit_button("Save") and name.strip():
                workspace.queries(name.strip(), text)
                st.rerun()
    if run:
        try:
            _result(workspace.query(text, {"dataset": ui.dataset()}, timeout=SECONDS, limit=MOST_ROWS))
        except FauxwardError as error:
            st.error("The query did not run.")
            st.code(str(error), None, wrap_lines=True)


def _elements(value: Any) -> Iterator[Json]:
    if isinstance(value, dict) and ("_labels" in value or "_type" in value):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _elements(inner)


def _result(result: QueryResult) -> None:
    rows = tablefiles.from_rows(result["columns"], result["rows"])
    st.caption(f"{rows.height:,} rows{', cut at the limit' * result['truncated']}.")
    elements = list(_elements(result["rows"]))
    nodes = dict(list({each["_node"]: each for each in elements if "_node" in each}.items())[:MOST_NODES])
    tabs = st.tabs(["Graph", "Table"] if nodes else ["Table"])
    with tabs[-1]:
        ui.table(rows)
        ui.download("Download as CSV", "result.csv", lambda path: tablefiles.write_table(rows, path, exact_ids=True))
    if nodes:
        drawn = pl.DataFrame(
            [
                (key, str(node.get("text") or node.get("name") or node.get("id")), ":".join(node["_labels"]))
                for key, node in nodes.items()
            ],
            ("id", "text", "kind"),
            orient="row",
        )
        pairs = [
            (each["_from"], each["_to"]) for each in elements if each.get("_from") in nodes and each.get("_to") in nodes
        ]
        with tabs[0]:
            edges = pl.DataFrame(pairs, {"source": pl.String, "target": pl.String}, orient="row")
            ui.plot(drawing.small_network(drawn.sort(pl.len().over("kind")), edges), "result")
