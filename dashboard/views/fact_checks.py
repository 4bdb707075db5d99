"""The fact-checks that may concern the dataset, and loading more."""

import streamlit as st

from fauxward.dashboard.components import background, matches, ui, uploads

PAGE, CLAIMS = 15, 3


def show() -> None:
    st.title("Fact-checks")
    workspace, dataset = ui.workspace(), ui.dataset()
    loaded = workspace.fact_checks(limit=0)["total"]
    with st.expander("Load fact-checks", expanded=not loaded):
        _load()
    if not loaded:
        return
    background.offer_analysis("That matches its new posts.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input("Search", key="about", bind="query-params", placeholder="words in any order", width=260)
        everything = st.toggle(f"All {loaded:,}", key="all", bind="query-params")
    scope = None if everything else dataset
    total = workspace.fact_checks(scope, text=text, limit=0, analyse=False)["total"]
    st.caption(f"Fact-checks{'' if everything else ' that may concern this dataset'}: {total:,}.")
    listed, offset = ui.pages(total, PAGE, f"fact-checks {text} {everything}")
    for row in workspace.fact_checks(scope, text=text, limit=PAGE, offset=offset, analyse=False)["fact_checks"]:
        with listed.container(border=True, gap="xsmall"):
            matches.said(row["claim"], row)
            with st.container(horizontal=True, vertical_alignment="center"):
                matches.read_it(row)
                if not everything:
                    ui.link("post", f"The nearest post, of {row['posts']:,}", "forum", id=row["post"])
                for claim in row.get("claims", ())[:CLAIMS]:
                    ui.link("claims", claim, "campaign", id=claim)


def _load() -> None:
    st.caption(
        "ClaimReview as JSON-LD or a saved page, the Data Commons feed, saved replies of Google's Fact Check Tools, "
        "or a table with the columns id and claim. They serve every dataset."
    )
    with uploads.chosen("fact-checks") as paths:
        options = uploads.table_options("fact-checks")
        if paths and st.button("Load", type="primary"):
            with st.spinner("Loading, and matching the posts...", show_time=True):
                done = ui.workspace().import_fact_checks(paths, **options)
            counts = f"Added {done['added']:,}, updated {done['updated']:,}, unchanged {done['unchanged']:,}."
            left_out = (f"Left out: {count:,}, as {why}." for why, count in done["left_out"].items())
            st.session_state["loaded fact-checks"] = " ".join([counts, *left_out, *done["notes"]])
            st.rerun()
    if said := st.session_state.pop("loaded fact-checks", None):
        st.toast(ui.literal(said), duration="long")
