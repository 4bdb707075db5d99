"""One picture: where it has been seen and with what words, and what people can change."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from fauxward.core.results.pictures import Picture
from fauxward.core.values import Row
from fauxward.dashboard.components import judging, pictures, ui
from fauxward.output.pages import is_web_address

PAGE = 12


def show(id: str) -> None:
    title = st.empty()
    title.title("Picture")
    ui.link("pictures", "All pictures", "arrow_back")  # first, in case there is no such picture
    found = ui.workspace().picture(id)
    about = found["picture"]
    title.title(about["id"])
    clear = pictures.unblur(about["id"])
    _heading(found, clear=clear)
    claims, captions, labels, replies, images = st.tabs(
        ["Claims", "Captions", "Labels", "Replies that call it old or edited", "Images"],
        key=f"tabs {about['id']}",
        on_change="rerun",
    )
    with claims:
        _claims(found["claims"], about["id"])
    with captions:
        shown = ("created_at", "text", "posts", "dataset", "claim", "id")
        ui.table([{name: row[name] for name in shown} for row in found["captions"]])
    with labels:
        st.caption("Of the posts that show it." if found["labels"] else "No post that shows it has a label.")
        for row in found["labels"]:
            who = "the loaded files" if row["source"] == "file" else row["by"]
            text = f"{row['label']} ({row['target']}), by {who}: posts {row['posts']:,} in {row['dataset']}"
            ui.link("post", text, "label", id=row["post"], dataset=row["dataset"])
    with replies:
        st.caption("Found by their turns of phrase." if found["replies"] else "None was found.")
        for row in found["replies"][: 5 * PAGE]:
            ui.quote(row)
    with images:
        _images(found["images"], about, clear=clear)


def _heading(found: Picture, *, clear: bool) -> None:
    about = found["picture"]
    with st.container(border=True):
        left, right = st.columns([2, 3])
        with left:
            pictures.image(about["image"], pictures.LARGE, clear=clear)
        with right:
            for column, name in zip(st.columns(3), ("posts", "claims", "images"), strict=True):
                column.metric(name.capitalize(), f"{about[name]:,}")
            if found["earliest"]:
                st.markdown("**Its earliest sighting in this workspace,** which need not be its origin")
                ui.quote(found["earliest"])
            for known in found["known"]:
                said = known["verdict"], known["note"], known["date"] and f"{known['date']:%Y-%m-%d}"
                st.warning(ui.literal(" · ".join(filter(None, ("A known old or debunked image", *said)))))
                if is_web_address(known["url"]):
                    st.link_button("Read about it", known["url"], icon=":material/open_in_new:")
            if about["ignored"]:
                st.info("It is taken for a logo or a blank, and joins no posts.")
        pictures.searches(found["images"][0])


def _claims(rows: list[Row], id: str) -> None:
    st.caption(
        "Each in the words that it was first shown with, the earliest first."
        if rows
        else "No post that shows it has a claim yet."
    )
    listed, offset = ui.pages(len(rows), PAGE, f"claims {id}")
    for row in rows[offset : offset + PAGE]:
        with listed.container(border=True, gap=None):
            st.text(row["text"][:1000])
            when = f", from {row['created_at']:%Y-%m-%d %H:%M} UTC" if row["created_at"] else ""
            text = f"{row['claim']} in {row['dataset']}: posts {row['posts']:,}{when}"
            ui.link("claims", text, "campaign", id=row["claim"], dataset=row["dataset"])


def _change(action: Callable[..., Picture], done: str) -> None:
    """For a button's callback. The action is given the person's name."""
    if not judging.clicks().is_stray(repr(action)) and (by := judging.name_or_remind()):
        ui.attempt(lambda: done.format(action(by=by)["picture"]["id"]))


def _images(rows: list[Row], about: Row, *, clear: bool) -> None:
    workspace, id = ui.workspace(), about["id"]

    def merge(by: str) -> Picture:
        return workspace.merge_pictures(id, st.session_state["other picture"], by=by)

    st.caption("The files that were taken to show this photograph. Separate one that does not.")
    listed, offset = ui.pages(len(rows), PAGE, f"images {id} {len(rows)}")
    with listed.container(horizontal=True):
        for row in rows[offset : offset + PAGE]:
            with st.container(border=True, width=240, gap="xsmall"):
                pictures.image(row["image"], 200, clear=clear)
                st.caption(f"{row['image'][:12]}, shown {row['shown']:,} times")
                if len(rows) > 1:
                    action = partial(workspace.separate_images, id, row["image"])
                    st.button("Separate", f"separate {row['image']}", on_click=_change, args=(action, "It is now {}."))
    with (
        st.form("merge", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("Merge another picture into this one", key="other picture", placeholder="picture-12", width=300)
        st.form_submit_button("Merge", on_click=_change, args=(merge, "Merged into {}."))
    text = "Let it join posts" if about["ignored"] else "Ignore it as a logo"
    st.button(
        text,
        on_click=_change,
        args=(lambda by: workspace.ignore_picture(id, ignored=not about["ignored"]), "Changed {}."),
    )
