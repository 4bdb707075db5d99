"""Images, which are blurred until someone asks to see them, and what is said of a picture in a list."""

from pathlib import Path

import streamlit as st

from fauxward import InputError
from fauxward.core.images import thumbnail
from fauxward.core.results.pictures import marks
from fauxward.core.values import Row
from fauxward.dashboard.components import ui
from fauxward.output.pages import is_web_address

SMALL, LARGE = 160, 480


def unblur(key: str) -> bool:
    return st.toggle(
        "Show images", key=f"unblur {key}", help="They are blurred until you ask, as some may be distressing."
    )


@st.cache_data(max_entries=500, ttl=600, show_spinner=False)
def _thumbnail(path: str, side: int, blurred: bool) -> bytes:
    return thumbnail(Path(path), side, blurred=blurred)


def image(id: str, side: int, *, clear: bool) -> None:
    try:
        st.image(_thumbnail(str(ui.workspace().image_file(id)), side, not clear))
    except InputError:
        st.caption("(Its file is missing.)")


def card(row: Row, *more: str, clear: bool, shown: str | None = None) -> None:
    """A picture, by the image of its earliest sighting or the one `shown`."""
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(width=SMALL):
            image(shown or row["image"], SMALL, clear=clear)
        with st.container(gap="xsmall"):
            st.text((row["caption"] or "(no caption)")[:280])
            about = [
                *more,
                row["first_seen"] and f"earliest sighting {row['first_seen']:%Y-%m-%d %H:%M} UTC",
                f"posts {row['posts']:,}",
                f"claims {row['claims']:,}",
                f"datasets {', '.join(row['datasets'])}" if len(row["datasets"]) > 1 else None,
            ]
            badges = " ".join(f":{'gray' if row['ignored'] else 'orange'}-badge[{mark}]" for mark in marks(row))
            st.caption(f"{badges} {ui.literal(' · '.join(filter(None, about)))}")
            ui.link("pictures", row["id"], "open_in_new", id=row["id"])


def searches(row: Row) -> None:
    """The links of one image to the public reverse-image searches."""
    by_address = is_web_address(row["address"])
    with st.container(horizontal=True, vertical_alignment="center"):
        for name, link in row["searches"].items():
            st.link_button(name, link, icon=":material/image_search:")
        if not by_address and row["image"]:
            workspace, id = ui.workspace(), row["image"]
            ui.download(
                "A copy",
                "image.jpg",
                lambda path: path.write_bytes(thumbnail(workspace.image_file(id), 2000)),
                key=f"copy {id} {row['address']}",
            )
    st.caption(
        "Each opens that search, and tells it the image's address."
        if by_address
        else "This image has no address on the web. Download a copy, and upload it there."
    )
