"""One user: the score with its evidence, their activity and their neighbourhood."""

import polars as pl
import streamlit as st

from fauxward.dashboard.components import drawing, judging, ui

c = pl.col
EACH_WAY, MOST_OPENED = 20, 8


def show() -> None:
    st.title("User")
    if not (id := ui.subject_id("User id")):
        st.info("Enter an id, or open a user from the queue or a post.")
        return
    user = ui.workspace().user(id, ui.dataset(), **ui.whose_scores())
    with st.container(border=True):
        words, scored = st.columns([3, 1])
        with words:
            st.text(user["properties"].get("name") or id)
            st.caption(f"Follows {user['follows']:,} and is followed by {user['followers']:,} in this dataset.")
            for line in [*([user["record"]["text"]] if user["record"] else []), *user["evidence"]]:
                st.markdown(f"- {ui.literal(line.capitalize())}.")
            if "replied to" in user["activity"]["act"]:
                st.caption("Replying is not spreading: a reply to a false post may be its debunking.")
            with st.container(horizontal=True, vertical_alignment="center"):
                if not user["random"]:
                    ui.case_file(id, "user")
                if group := user["group"]:
                    ui.link(
                        "groups",
                        f"Acts together with {group['id']}{' (known)' * group['known']}",
                        "groups",
                        id=group["id"],
                    )
                if user["cluster"] is not None:
                    st.caption(f"In cluster {user['cluster']}")
        with scored:
            judging.score_metric(user)
            if user["rests_on"]:
                st.caption(f"It rests on {user['rests_on']}.")
    if user["rests_on_neighbours"]:
        st.warning("This score rests on the user's neighbours alone, and on nothing that the user said or is.")
    judging.warnings(user)
    around, activity, evidence, labels = st.tabs(["Neighbourhood", "Activity", "Why this score", "Labels"])
    with around:
        _neighbourhood(id)
    with activity:
        if user["spread"].height:
            st.markdown("**The claims that it asserted or shared**")
            shown = user["spread"].head(500).with_columns(pl.when(~c.claim.str.starts_with("post ")).then("claim"))
            ui.choose_row(shown.to_dicts(), "post", "post", "spread")
        for act in ("wrote", "shared", "replied to"):
            if (rows := user["activity"].filter(c.act == act).drop("act").head(500)).height:
                st.markdown(f"**{act.capitalize()}**")
                ui.choose_row(rows.to_dicts(), "post", "id", act)
        ui.table([{"attribute": name, "value": str(value)} for name, value in sorted(user["properties"].items())[:100]])
    with evidence:
        judging.evidence_panel(id, user)
    with labels:
        judging.labels_panel(id, "user", user["target"], user["labels"], user["disputed"])


def _neighbourhood(id: str) -> None:
    opened = st.session_state.setdefault(f"opened {ui.dataset()} {id}", [])
    edges = ui.workspace().neighbours([id, *opened], ui.dataset(), most=EACH_WAY)
    if edges.is_empty():
        st.info("No follow to or from this user has been loaded.")
        return
    others = edges.select("id", text=pl.coalesce("name", "id"), kind=("labelled " + c.label).fill_null("unlabelled"))
    centre = pl.DataFrame({"id": [id], "text": [id], "kind": ["this user"]})
    nodes = pl.concat([centre, others.sort(c.kind != "unlabelled", "kind")]).unique(
        "id", keep="first", maintain_order=True
    )
    st.caption(
        f"{nodes.height - 1:,} accounts and their follows, at most {EACH_WAY} each way. Click one to add its own."
    )
    clicked = ui.plot(drawing.small_network(nodes, edges), f"around {id} {len(opened)}", clickable=True)
    if clicked and clicked not in (id, *opened) and len(opened) < MOST_OPENED:
        opened.append(clicked)
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        for other in opened:
            ui.link("user", other, "person", id=other)
        if opened:
            st.button("Start over", on_click=opened.clear)
