"""The accounts that spread claims of concern, and the clusters."""

import streamlit as st

from fauxward.dashboard.components import background, ui

PAGE = 15


def show() -> None:
    st.title("Accounts")
    background.offer_analysis("That finds the claims that accounts spread, and their clusters.")
    spreaders, clusters = st.tabs(["Spreaders", "Clusters"], key="accounts tab", on_change="rerun")
    with spreaders:
        if spreaders.open:
            _spreaders()
    with clusters:
        if clusters.open:
            _clusters()


def _spreaders() -> None:
    workspace, dataset = ui.workspace(), ui.dataset()
    targets = [each["target"] for each in workspace.targets(dataset) if each["of"] == "post"]
    target = st.selectbox("Target", targets, width=200) if len(targets) > 1 else None
    found = workspace.spreaders(dataset, target=target, limit=0, analyse=False)
    if not found["total"]:
        st.info("No account wrote or shared a post with a label of concern. Label some claims first.")
        return
    st.caption(
        ui.literal(
            f"Accounts that asserted or shared a claim labelled {' or '.join(found['concern'])}: {found['total']:,}. "
        )
        + " A habit comes before one post, and no model has a say. Someone who shares a post may be mocking it."
    )
    listed, offset = ui.pages(found["total"], PAGE, f"spreaders {target}")
    for row in workspace.spreaders(dataset, target=target, limit=PAGE, offset=offset, analyse=False)["spreaders"]:
        with listed.container(border=True):
            number, body = st.columns([1, 7], vertical_alignment="center")
            number.metric("of concern", f"{row['of_concern']:,}")
            with body.container(gap="xsmall"):
                st.text(f"{row['text'].capitalize()}.")
                with st.container(horizontal=True):
                    ui.link("user", row["name"] or row["id"], "person", id=row["id"])
                    if row["group"]:
                        ui.link("groups", row["group"], "groups", id=row["group"])


def _clusters() -> None:
    workspace, dataset = ui.workspace(), ui.dataset()
    found = workspace.clusters(dataset, limit=0, analyse=False)
    if not found["total"]:
        st.info("There are no clusters. They need follows, replies or shares between accounts.")
        return
    st.caption(f"Clusters: {found['total']:,}. The graph's edges are {found['edges']}.")
    listed, offset = ui.pages(found["total"], PAGE, "clusters")
    for row in workspace.clusters(dataset, limit=PAGE, offset=offset, analyse=False)["clusters"]:
        with listed.container(border=True, gap="xsmall"):
            st.markdown(f"**Cluster {row['cluster']}**, of {row['accounts']:,} accounts")
            if row["words"]:
                st.caption(ui.literal(f"Distinctive words: {', '.join(row['words'])}"))
            with st.container(horizontal=True):
                for each in row["leading"]:
                    ui.link("user", each["name"] or each["id"], "person", id=each["id"])
            for each in row["claims"]:
                ui.link(
                    "claims", f"Accounts {each['accounts']:,}: {each['wording'][:110]}", "campaign", id=each["claim"]
                )
