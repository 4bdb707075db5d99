"""One post: its thread, the evidence, its sharers and its labels."""

import html

import polars as pl
import streamlit as st

from fauxward.core.classes import STANCES
from fauxward.core.results.review import Post, Reason
from fauxward.core.values import Row
from fauxward.dashboard.components import drawing, judging, matches, pictures, ui
from fauxward.output.pages import is_web_address

c = pl.col
PAGE, QUOTED = 60, 3
OF_REPLIERS = ("disputes", "doubts", "fact_checks", "edited")


def show() -> None:
    st.title("Post")
    if not (id := ui.subject_id("Post id")):
        st.info("Enter an id, or open a post from the queue.")
        return
    found = ui.workspace().post(id, ui.dataset(), **ui.whose_scores())
    post, comments = found["post"], found["comments"]
    _heading(post, found)
    matches.notice(found["fact_checks"])
    fullest = (
        "Thread" if comments.height else "Sharers" if post["shares"] else "Pictures" if found["images"] else "Thread"
    )
    thread, reasons, evidence, shown, checks, sharers, labels = st.tabs(
        ["Thread", "Why review it", "Why this score", "Pictures", "Fact-checks", "Sharers", "Labels"], default=fullest
    )
    with reasons:
        _reasons(found["reasons"])
    with shown:
        _images(id, found["images"])
    with checks:
        matches.panel(id, found["fact_checks"], found["target"])
    with evidence:
        why = judging.evidence_panel(id, found)
    with thread:
        _thread(
            post,
            comments,
            {each["id"] for each in why["evidence"] + why["counter_evidence"]} if why else set(),
        )
    with sharers:
        _sharers(found["sharers"], found["follows"], post["shares"])
    with labels:
        judging.labels_panel(id, "post", found["target"], found["labels"], found["disputed"])


def _heading(post: Row, found: Post) -> None:
    with st.container(border=True):
        words, scored, priority = st.columns([6, 2, 1.5])
        with words:
            st.text(
                "(The post itself is missing or was erased; only what refers to it is here.)"
                if post["placeholder"]
                else (post["text"] or ("(deleted)" if post["deleted"] else "(no text)"))[:3000]
            )
            about = [
                post["created_at"] and f"{post['created_at']:%Y-%m-%d %H:%M} UTC",
                post["likes"] and f"{post['likes']:,} likes",
                post["event"],
                post["reasons"],
            ]
            st.caption(ui.literal(" · ".join(filter(None, about))))
        with scored:
            judging.score_metric(found)
        priority.metric(
            "Review priority",
            f"{post['priority']:.0f}",
            help="From the reasons beside it, out of 100. It is not a probability.",
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            if post["author"]:
                ui.link("user", post["author_name"] or post["author"], "person", id=post["author"])
            if post["claim"]:
                side = "Denies" if post["denies_claim"] else "Asserts"
                ui.link("claims", f"{side} {post['claim']}", "campaign", id=post["claim"])
            if is_web_address(post["url"]):
                st.link_button("Original", post["url"], icon=":material/open_in_new:")
            if not found["random"]:
                ui.case_file(post["id"], "post")
    judging.warnings(found)


def _reasons(reasons: list[Reason]) -> None:
    if not reasons:
        st.info("There are no visible signs.")
    for reason in reasons:
        text = reason["text"] if reason["kind"] not in OF_REPLIERS else f"of those who replied, {reason['text']}"
        st.markdown(f"**{ui.literal(text[0].upper() + text[1:])}**")
        if reason["kind"] == "coordinated":
            ui.link("groups", reason["ids"][0], "groups", id=reason["ids"][0])
        for row in reason["quotes"][:QUOTED]:
            ui.quote(row)


def _images(id: str, rows: list[Row]) -> None:
    if not rows:
        st.info("The data names no image of this post.")
    clear = any(row["image"] for row in rows) and pictures.unblur(id)
    for row in rows:
        if row["picture"]:
            pictures.card(row["picture"], clear=clear, shown=row["image"])
        elif row["image"]:
            pictures.image(row["image"], pictures.LARGE, clear=clear)
            st.caption("It has not been compared with other images yet. Analyse the dataset.")
        else:
            st.caption(ui.literal(f"{row['address']}: {row['problem'] or 'it has not been fetched'}."))
            if not is_web_address(row["address"]):
                continue
            if st.toggle("Load its image", key=f"image {id} {row['address']}", help="Its host will see your address."):
                st.html(
                    f'<img src="{html.escape(row["address"])}" alt="The post\'s image" '
                    f'referrerpolicy="no-referrer" style="max-width: 480px">'
                )
        pictures.searches(row)


def _thread(post: Row, comments: pl.DataFrame, cited: set[str]) -> None:
    if comments.is_empty():
        st.info("No reply to this post has been loaded.")
        return
    tree, words = st.columns(2)
    with tree:
        found = ui.plot(drawing.reply_tree(post, comments), f"tree {post['id']}", clickable=True)
        drawn = (
            f" The {drawing.MOST_DRAWN} most liked and answered are drawn."
            if comments.height > drawing.MOST_DRAWN
            else ""
        )
        st.caption(
            f"{post['comments']:,} replies; {post['missing']:,} known to be missing.{drawn} "
            f"Size shows likes. Click one to find it."
        )
    ordered = comments[drawing.reading_order(comments["parent"].to_numpy())]
    with words:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if search := st.text_input("Search the replies", key=f"search {post['id']}"):
                ordered = ordered.filter(c.text.str.to_lowercase().str.contains(search.lower(), literal=True))
            start = ordered["id"].index_of(found) if found else None
            position = st.number_input(
                "From reply",
                1,
                max(ordered.height, 1),
                (start or 0) + 1,
                PAGE,
                key=f"from {post['id']} {found} {search}",
                width=150,
            )
        shown = ordered[position - 1 : position - 1 + PAGE]
        with st.container(height=480):
            st.html(drawing.thread_html(shown, found, cited) or "<p>None.</p>")
        if post["claim"] or comments["stance"].count():
            _correct_stance(shown.drop_nulls("text"))


def _correct_stance(comments: pl.DataFrame) -> None:
    def correct(id: str, stance: str | None) -> None:
        def change() -> str:
            ui.workspace().set_stance(id, stance, ui.dataset(), by=by)
            return f"Its stance is now {stance or 'the model’s'}."

        if by := judging.name_or_remind():
            ui.attempt(change)

    texts = dict(comments["id", "text"].iter_rows())
    with st.expander("Correct a stance"):
        if id := st.selectbox("Reply", list(texts), None, lambda id: texts[id][:120]):
            with st.container(horizontal=True):
                for stance in (*STANCES, None):
                    st.button(stance or "Back to the model's", on_click=correct, args=(id, stance))


def _sharers(users: pl.DataFrame, follows: pl.DataFrame, shares: int) -> None:
    if not shares:
        st.info("No share of this post has been loaded.")
        return
    kind = pl.when("wrote").then(pl.lit("author")).otherwise(pl.lit("sharer"))
    st.caption(
        f"{shares:,} sharers{', the earliest drawn,' * (users.height < shares)} and who "
        f"follows whom. Click one to open them."
    )
    nodes = users.select("id", text=pl.coalesce("name", "id"), kind=kind)
    if clicked := ui.plot(drawing.small_network(nodes, follows), "sharers", clickable=True):
        ui.go_to("user", id=clicked)
