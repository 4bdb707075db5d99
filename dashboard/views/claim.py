"""One claim: its spread, its denials, its posts, and what people can change."""

from collections.abc import Callable
from functools import partial

import plotly.graph_objects as go
import streamlit as st

from fauxward.core.results.accounts import carrier
from fauxward.core.results.claims import Claim
from fauxward.core.values import Row
from fauxward.dashboard.components import judging, matches, pictures, ui
from fauxward.output import figures

MOST_LISTED, PICTURES, CLUSTERS = 2000, 10, 10


def show(id: str) -> None:
    title = st.empty()
    title.title("Claim")
    ui.link("claims", "All claims", "arrow_back")  # first, in case there is no such claim
    found = ui.workspace().claim(id, ui.dataset())
    about = found["claim"]
    title.title(ui.literal(about["name"] or about["id"]))
    _heading(found)
    matches.notice(found["fact_checks"])
    doubts, spread, shown, checks, posts, labels, edit = st.tabs(
        ["Denials and questions", "Spread", "Pictures", "Fact-checks", "Posts", "Label", "Rename or merge"],
        key=f"tabs {about['id']}",
        on_change="rerun",
    )
    with doubts:
        left, right = st.columns(2)
        with left:
            _quotes("What reads most like a denial", found["denials"])
        with right:
            _quotes("Questions", found["questions"])
    with spread:
        _spread(found)
    with shown:
        _pictures(found["pictures"], about["id"])
    with checks:
        matches.panel(about["id"], found["fact_checks"], found["target"])
    with posts:
        _posts(found)
    with labels:
        st.caption(
            "A claim's label reaches the posts that assert it, now and later, unless they have one of their own."
        )
        judging.labels_panel(about["id"], "claim", found["target"], found["labels"], found["disputed"])
    with edit:
        _edit(about)


def _heading(found: Claim) -> None:
    about, first = found["claim"], found["first_post"]
    with st.container(border=True):
        st.text(about["wording"][:3000])
        facts = [
            "Its most typical wording",
            f"first seen in this data {first['created_at']:%Y-%m-%d %H:%M} UTC" if first else None,
            about["first_denial"] and f"first apparent denial {about['first_denial']:%Y-%m-%d %H:%M} UTC",
            about["label"] and f"labelled {about['label']}",
        ]
        st.caption(ui.literal(" · ".join(filter(None, facts))))
        counts = {
            "Posts": (about["posts"], f"Of which {about['denying_posts']:,} deny it."),
            "Reach": (about["reach"], "Replies, shares and likes of the posts that assert it."),
            "Apparent denials": (
                about["denials"],
                "Accounts that a model takes to deny it. It is often wrong: read them.",
            ),
            "Questions": (about["questions"], "Accounts that ask something under its posts."),
        }
        for column, (name, (value, meaning)) in zip(st.columns(4), counts.items(), strict=True):
            column.metric(name, f"{value:,}", help=meaning)


def _quotes(title: str, rows: list[Row]) -> None:
    st.markdown(f"**{title}**" + ("" if rows else ": none found"))
    for row in rows:
        ui.quote(row)


def _pictures(rows: list[Row], id: str) -> None:
    if not rows:
        st.info("None of its posts has a picture that has been loaded or fetched.")
        return
    clear = pictures.unblur(id)
    listed, offset = ui.pages(len(rows), PICTURES, f"pictures {id}")
    with listed:
        for row in rows[offset : offset + PICTURES]:
            pictures.card(row, f"on {row['posts_here']:,} of its posts", clear=clear)


def _spread(found: Claim) -> None:
    if len(curve := found["curve"]) > 1:
        for column, name in zip(st.columns(2), ("posts", "reach"), strict=True):
            line = go.Scatter(
                x=[each["at"] for each in curve],
                y=[each[name] for each in curve],
                line={"shape": "hv", "color": figures.BLUE},
                mode="lines",
            )
            plot = figures.figure([line], f"{name.capitalize()} so far", yaxis={"rangemode": "tozero"})
            if first := found["claim"]["first_denial"]:
                plot.add_vline(first, line={"dash": "dot", "color": figures.ORANGE})
            with column:
                ui.plot(plot, f"curve {name}")
        st.caption(
            "Times are in UTC. The dots mark the first apparent denial. A post's reach counts at the time of the post."
        )
    st.markdown("**Carried furthest by**" + ("" if found["carriers"] else ": the data does not say"))
    for row in found["carriers"]:
        ui.link(
            "user",
            f"{row['author_name'] or row['author']}: reach {row['reach']:,}, posts {row['posts']:,}",
            "person",
            id=row["author"],
        )
    for row in found["groups"]:
        ui.link(
            "groups",
            f"Pushed by {row['id']}{' (known)' * row['known']}, of {row['accounts']:,} accounts",
            "groups",
            id=row["id"],
        )
    if found["clusters"]:
        st.markdown(f"**Its way through the clusters,** in a graph of {found['edges']}")
    for row in found["clusters"][:CLUSTERS]:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            when = f", from {row['first_seen']:%Y-%m-%d %H:%M} UTC" if row["first_seen"] else ""
            st.text(f"Cluster {row['cluster']}: accounts {row['accounts']:,}{when}")
            for each in row["carriers"]:
                ui.link("user", carrier(each), "person", id=each["user"])
    if (more := len(found["clusters"]) - CLUSTERS) > 0:
        st.caption(f"It reached at least {more:,} more.")


def _change(action: Callable[..., Claim], done: str) -> None:
    """For a button's callback. The action is given the person's name."""
    if by := judging.name_or_remind():
        ui.attempt(lambda: done.format(action(by=by)["claim"]["id"]))


def _posts(found: Claim) -> None:
    workspace, dataset, id = ui.workspace(), ui.dataset(), found["claim"]["id"]
    rows = (
        found["posts"].head(MOST_LISTED).select("text", "denies", "created_at", "reach", "label", "label_source", "id")
    )
    key = f"posts {id} {rows.select('id', 'denies').hash_rows().sum()}"  # a change clears the selection
    chosen = rows["id"].gather(ui.table(rows, on_select="rerun", key=key)["selection"]["rows"]).to_list()
    if not chosen:
        st.caption("Tick posts to open them, to move them into a new claim, or to say which side they take.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.link("post", "Open the first", "forum", id=chosen[0])
        st.button(
            "Split off",
            on_click=_change,
            args=(partial(workspace.split_claim, id, chosen, dataset), "They are now {}."),
        )
        for title, denies in (("They deny it", True), ("They assert it", False)):
            action = partial(workspace.set_side, id, chosen, dataset, denies=denies)
            st.button(title, on_click=_change, args=(action, "Changed {}."))


def _edit(about: Row) -> None:
    workspace, dataset, id = ui.workspace(), ui.dataset(), about["id"]
    with st.form("rename", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Name", about["name"] or "", key=f"name {id}")
        st.form_submit_button(
            "Rename",
            on_click=_change,
            args=(lambda by: workspace.rename_claim(id, st.session_state[f"name {id}"], dataset), "Renamed {}."),
        )
    text = st.text_input("Find claims to merge into this one", placeholder="words, or an id")
    listed = workspace.claims(dataset, text=text, limit=10, analyse=False)["claims"] if text else []
    for other in (row for row in listed if row["id"] != id):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.text(
                f"{other['id']}, posts {other['posts']:,}: {(other['name'] or other['wording'])[:200]}", width="stretch"
            )
            action = partial(workspace.merge_claims, id, other["id"], dataset)
            st.button("Merge", f"merge {other['id']}", on_click=_change, args=(action, "Merged into {}."))
