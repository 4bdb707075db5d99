"""The fact-checks that may concern a post or a claim, to accept or reject."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from fauxward.core.results.fact_checks import Decided
from fauxward.core.values import Row
from fauxward.dashboard.components import judging, ui
from fauxward.output.pages import is_web_address


def said(claim: str, check: Row) -> None:
    """A fact-check, in its publisher's own words."""
    st.text(claim[:600])
    verdict = f":orange-badge[{ui.literal(check['verdict'][:200])}] " if check["verdict"] else ""
    about = check["publisher"], check["date"] and f"{check['date']:%Y-%m-%d}", check["title"]
    st.caption(verdict + ui.literal(" · ".join(filter(None, about))))


def read_it(check: Row) -> None:
    if is_web_address(check["url"]):
        st.link_button("Read it", check["url"], icon=":material/open_in_new:")


def notice(rows: list[Row]) -> None:
    """For the head of a page."""
    if first := next((row for row in rows if row["likely"]), None):
        state = f"Checked, as {first['accepted_by']} confirmed" if first["accepted_by"] else "May have been checked"
        rated = f" {first['publisher'] or 'Its publisher'} rated that “{first['verdict']}”." if first["verdict"] else ""
        st.info(ui.literal(f"{state}: “{first['checked_claim'][:300]}”{rated}"), icon=":material/fact_check:")


def panel(id: str, rows: list[Row], target: str) -> None:
    likely = [row for row in rows if row["likely"]]
    if not likely:
        st.info("No loaded fact-check is likely to concern this. It may still have been checked.")
        ui.link("fact-checks", "Load fact-checks", "upload")
    else:
        st.caption(
            "Matched by their words. A verdict is on the claim as its publisher worded it, "
            "which may differ from this one, or be its opposite."
        )
    for row in likely:
        _card(id, row, target)
    if others := [row for row in rows if not row["likely"]]:
        with st.expander("Other near or rejected fact-checks"):
            for row in others:
                _card(id, row, target)


def _decide(action: Callable[..., Decided], done: str) -> None:
    def act() -> str:
        action(by=by)
        return done

    if not judging.clicks().is_stray(repr(action)) and (by := judging.name_or_remind()):
        ui.attempt(act)


def _card(id: str, row: Row, target: str) -> None:
    workspace, pair = ui.workspace(), (id, row["fact_check"], ui.dataset())

    def button(text: str, action: Callable[..., Decided], done: str) -> None:
        st.button(ui.literal(text), f"{text} {pair}", on_click=_decide, args=(action, done))

    with st.container(border=True, gap="xsmall"):
        said(row["checked_claim"], row)
        with st.container(horizontal=True, vertical_alignment="center"):
            read_it(row)
            if who := row["accepted_by"] or row["rejected_by"]:
                st.caption(ui.literal(f"{'Accepted' if row['accepted_by'] else 'Rejected'} by {who}"), width="content")
                button(
                    "Take that back",
                    partial(workspace.undo_match, *pair),
                    "Taken back. A label stays until it is undone.",
                )
                return
            button("Accept", partial(workspace.accept_match, *pair), "Accepted.")
            for name in judging.classes("post", target):
                labelling = partial(workspace.accept_match, *pair, label=name, target=target, new_class=True)
                button(f"Accept, and label {name}", labelling, f"Accepted, and labelled {id} as {name}.")
            button("Reject", partial(workspace.reject_match, *pair), "Rejected. It will not be matched to this again.")
