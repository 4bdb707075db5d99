"""The coordinated groups; or one of them, with its evidence."""

import plotly.graph_objects as go
import polars as pl
import streamlit as st

from fauxward.core.results.accounts import Group
from fauxward.core.statements import duration
from fauxward.core.values import Row
from fauxward.dashboard.components import background, judging, ui
from fauxward.output import figures

c = pl.col
PAGE, MOST_DRAWN, MOST_NAMED = 15, 20_000, 40


def show() -> None:
    if id := st.query_params.get("id"):
        _one(id)
        return
    workspace, dataset = ui.workspace(), ui.dataset()
    st.title("Groups")
    is_analysed = background.offer_analysis("That finds the accounts that act together.")
    found = workspace.coordination(dataset, limit=0, analyse=False)
    if is_analysed and not found["total"]:
        st.info("No accounts act together more often than chance explains.")
    st.caption(ui.literal(" ".join([found["caveat"], *found["limits"]])))
    listed, offset = ui.pages(found["total"], PAGE, "groups")
    for row in workspace.coordination(dataset, limit=PAGE, offset=offset, analyse=False)["groups"]:
        with listed.container(border=True):
            number, body = st.columns([1, 8], vertical_alignment="center")
            number.metric("accounts", f"{row['accounts']:,}")
            with body.container(gap="xsmall"):
                st.text(row["evidence"])
                st.caption(":green-badge[known] " * row["known"] + ui.literal(_period(row)))
                ui.link("groups", row["id"], "open_in_new", id=row["id"])


def _period(row: Row) -> str:
    return f"{row['first']:%Y-%m-%d %H:%M} to {row['last']:%Y-%m-%d %H:%M} UTC"


def _one(id: str) -> None:
    title = st.empty()
    title.title("Group")
    ui.link("groups", "All groups", "arrow_back")  # first, in case there is no such group
    found = ui.workspace().group(id, ui.dataset())
    about = found["group"]
    title.title(about["id"])
    with st.container(border=True):
        st.text(about["evidence"])
        st.caption(ui.literal(f"{_period(about)}. {found['caveat']}"))
        with st.container(horizontal=True, vertical_alignment="center"):
            _mark(about)
            _export(id)
    when, occasions, members, claims = st.tabs(
        ["Who acted when", "Occasions", "Members", "Claims"], key=f"tabs {id}", on_change="rerun"
    )
    with when:
        _plot(found)
    with occasions:
        st.caption(f"The first {len(found['occasions']):,} of {about['occasions']:,}. Choose one to open its post.")
        rows = [
            {"within": duration(row["seconds"])}
            | {name: row[name] for name in ("at", "accounts", "kind", "thing", "text", "post")}
            for row in found["occasions"]
        ]
        ui.choose_row(rows, "post", "post", f"occasions {id}")
    with members:
        ui.choose_row(found["members"], "user", "user", f"members {id}")
    with claims:
        if not found["claims"]:
            st.info("It wrote or shared no post that has a claim.")
        for row in found["claims"][:PAGE]:
            with st.container(border=True, gap=None):
                st.text((row["text"] or "")[:600])
                ui.link(
                    "claims",
                    f"{row['side'].capitalize()} {row['claim']}: acts {row['acts']:,}",
                    "campaign",
                    id=row["claim"],
                )


def _plot(found: Group) -> None:
    acts = (
        found["acts"]
        .head(MOST_DRAWN)
        .join(pl.DataFrame(found["members"], infer_schema_length=None).select("user", "name"), "user")
    )
    names = [figures.literal(name or user) for user, name in acts["user", "name"].iter_rows()]
    dots = go.Scatter(x=acts["at"].to_list(), y=names, mode="markers", marker={"color": figures.BLUE, "size": 6})
    accounts = found["group"]["accounts"]
    axis = {"type": "category", "showticklabels": accounts <= MOST_NAMED}
    ui.plot(
        figures.figure([dots], yaxis=axis, height=140 + 16 * min(accounts, MOST_NAMED)), f"acts {found['group']['id']}"
    )
    st.caption(f"A dot for each of {acts.height:,} acts, of {found['acts'].height:,}. Times are in UTC. Drag to zoom.")


def _mark(about: Row) -> None:
    def mark(*, known: bool) -> None:
        def change() -> str:
            ui.workspace().mark_group(about["id"], ui.dataset(), known=known, note=st.session_state.get("who"), by=by)
            return "It raises no priority and no alert." if known else "It is no longer marked."

        if by := judging.name_or_remind():
            ui.attempt(change)

    if about["known"]:
        st.badge(
            ui.literal(f"Marked as known by {about['by']}" + (f": {about['note']}" if about["note"] else "")),
            color="green",
        )
        st.button("Take that back", on_click=mark, kwargs={"known": False})
        return
    with st.popover("Mark as known", icon=":material/verified:"), st.form("known", border=False):
        st.text_input("Who they are", key="who", placeholder="a newsroom, a fan club")
        st.form_submit_button("Mark it", on_click=mark, kwargs={"known": True})


def _export(id: str) -> None:
    workspace, dataset = ui.workspace(), ui.dataset()
    with st.popover("Export its acts", icon=":material/download:"):
        real = st.checkbox("Use real account names")
        for label, name in (("As a table", "acts.csv"), ("For Gephi", "acts.gexf")):
            ui.download(
                label, name, lambda path: workspace.export(dataset, path, what="acts", ids=[id], real_names=real)
            )
