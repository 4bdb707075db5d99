"""The dataset's pictures, the search by an image file, and the known images; or one picture."""

import streamlit as st

from fauxward.core.results.pictures import ORDERS
from fauxward.dashboard.components import background, pictures, ui, uploads
from fauxward.dashboard.views import picture

PAGE = 15


def show() -> None:
    if id := st.query_params.get("id"):
        picture.show(id)
        return
    st.title("Pictures")
    clear = pictures.unblur("list")
    own, search, known = st.tabs(
        ["In this dataset", "Search with an image", "Load known images"], key="pictures tab", on_change="rerun"
    )
    with own:
        _next_step()
        _list(clear=clear)
    with search:
        _search(clear=clear)
    with known:
        _load_known()


def _next_step() -> None:
    background.watch("fetch-images", told=True)
    background.offer_analysis("That finds which images show the same photograph.")
    summary = ui.workspace().summary(ui.dataset())
    if lacking := [each["text"] for each in summary["limits"] if each["kind"].endswith("_images")] if summary else []:
        st.info(ui.literal(" ".join(lacking)))
    if lacking or not summary:
        with st.popover("Fetch images", icon=":material/cloud_download:"):
            st.text("Each image's host learns this computer's address, and what is being looked at.")
            retry = st.checkbox("Ask again for those that failed")
            if st.button("Fetch them", type="primary"):
                background.start(
                    f"Fetching the images of {ui.dataset()}", "fetch-images", dataset=ui.dataset(), retry=retry
                )
                st.rerun()


def _list(*, clear: bool) -> None:
    workspace, dataset = ui.workspace(), ui.dataset()
    order = st.selectbox(
        "Order", list(ORDERS), format_func=ORDERS.__getitem__, key="first", bind="query-params", width=200
    )
    total = workspace.pictures(dataset, limit=0, analyse=False)["total"]
    st.caption(f"Pictures: {total:,}. Counts are over all datasets. An earliest sighting is not an origin.")
    listed, offset = ui.pages(total, PAGE, f"pictures {order}")
    with listed:
        for row in workspace.pictures(dataset, order=order, limit=PAGE, offset=offset, analyse=False)["pictures"]:
            pictures.card(row, clear=clear)


def _search(*, clear: bool) -> None:
    if not (upload := st.file_uploader("An image file. It is neither kept nor sent anywhere.")):
        return
    if st.session_state.get("searched", (None,))[0] != upload.file_id:
        with st.spinner("Comparing..."):
            st.session_state["searched"] = upload.file_id, ui.workspace().search_image(upload.getvalue())["pictures"]
    found = st.session_state["searched"][1]
    if not any(row["same"] for row in found):
        st.info("No picture here shows the same photograph. It may still be old.")
    for row in found:
        pictures.card(
            row, "the same photograph" if row["same"] else "only alike, and not the same photograph", clear=clear
        )


def _load_known() -> None:
    st.caption(
        "Old or debunked images, against which every dataset is matched: files, a folder or an archive, "
        "perhaps with a table that has the columns image, note, date, url and verdict."
    )
    with uploads.chosen("images") as paths:
        fetch = st.checkbox("Download those that a table gives by their address")
        options = uploads.table_options("images")
        if paths and st.button("Load", type="primary"):
            with st.spinner("Loading and comparing...", show_time=True):
                done = ui.workspace().import_images(paths, fetch=fetch, **options)
            st.success(f"Added {done['added']:,} and updated {done['updated']:,}. Known images: {done['total']:,}.")
            for why, count in done["problems"].items():
                st.warning(ui.literal(f"Left out: {count:,}, as {why}."))
