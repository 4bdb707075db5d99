"""The claims, the leading ones first; or one of them."""

import streamlit as st

from fauxward.core.results.claims import ORDERS, Summary
from fauxward.core.values import Row
from fauxward.dashboard.components import background, ui
from fauxward.dashboard.views import claim

PAGE = 15


def show() -> None:
    if id := st.query_params.get("id"):
        claim.show(id)
        return
    workspace, dataset = ui.workspace(), ui.dataset()
    st.title("Claims")
    background.offer_analysis("That finds claims and denials, and needs no labels.")
    if summary := workspace.summary(dataset):
        _summary(summary)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        order = st.selectbox(
            "Order",
            list(ORDERS),
            format_func=lambda name: ORDERS[name].title,
            key="by_what",
            bind="query-params",
            width=160,
        )
        text = st.text_input("Search", key="words", bind="query-params", placeholder="words in any order", width=260)
        if summary:
            with st.popover("Brief", icon=":material/description:"):
                real = st.checkbox("Use real account names")
                shown = st.checkbox("Show its pictures", help="They may show faces and names.")
                ui.download(
                    "Download as HTML",
                    "brief.html",
                    lambda path: workspace.brief(dataset, path, real_names=real, with_images=shown),
                )
    total = workspace.claims(dataset, text=text, limit=0, analyse=False)["total"]
    listed, offset = ui.pages(total, PAGE, f"claims {order} {text}")
    with listed:
        for row in workspace.claims(dataset, order=order, text=text, limit=PAGE, offset=offset, analyse=False)[
            "claims"
        ]:
            _card(row)
    if text and not total:
        st.info("No claim has those words.")


def _summary(summary: Summary) -> None:
    st.caption(ui.literal(" ".join(each["text"] for each in summary["found"])))
    if summary["limits"]:
        with st.expander("What is missing"):
            for each in summary["limits"]:
                st.text(each["text"])


def _card(row: Row) -> None:
    with st.container(border=True):
        number, body = st.columns([1, 9], vertical_alignment="center")
        number.metric("posts", f"{row['posts']:,}")
        with body.container(gap="xsmall"):
            text = row["name"] or row["wording"]
            st.text(text[:280] + "…" * (len(text) > 280))
            about = [
                row["first_seen"] and f"first seen {row['first_seen']:%Y-%m-%d %H:%M} UTC",
                f"reach {row['reach']:,}",
                f"apparent denials {row['denials']:,}",
                row["event"],
            ]
            badge = f":green-badge[{ui.literal('labelled ' + row['label'])}] " if row["label"] else ""
            badge += ":orange-badge[may have been checked] " * bool(row["fact_check"])
            badge += ":orange-badge[old or known picture] " * bool(row["old_picture_posts"])
            st.caption(badge + ui.literal(" · ".join(filter(None, about))))
            ui.link("claims", row["id"], "open_in_new", id=row["id"])
