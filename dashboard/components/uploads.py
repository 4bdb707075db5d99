"""Files that a visitor uploads, or names on the server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import streamlit as st

from fauxward.core.values import Arguments
from fauxward.dashboard.components import access, ui

ENCODINGS = ("utf-8", "cp1252", "utf-16", "gb18030")


@contextmanager
def saved(uploads: list[Any]) -> Iterator[list[Path]]:
    """Uploads lie on disk only while they are read."""
    with ui.workspace().upload_folder() as scratch:
        paths = []
        for number, upload in enumerate(uploads):
            paths.append(path := Path(scratch, f"upload-{number}", Path(upload.name).name.lstrip(".") or "file"))
            path.parent.mkdir()
            path.write_bytes(upload.getbuffer())
        yield paths


def table_options(key: str) -> Arguments:
    """For fact-checks and known images."""
    with st.popover("Options"):
        return {
            "encoding": st.selectbox("Encoding", ENCODINGS, accept_new_options=True, key=f"encoding {key}"),
            "date_order": st.selectbox("Date order", ("dmy", "mdy"), None, key=f"dates {key}"),
            "sheet": st.text_input("Sheet", key=f"sheet {key}") or None,
        }


@contextmanager
def chosen(key: str) -> Iterator[list[Path]]:
    uploads = st.file_uploader("Upload files or archives", accept_multiple_files=True, key=f"upload {key}")
    named = st.text_input("Or name a file or folder on the server", key=f"path {key}").strip()
    with saved(uploads) as paths:
        yield paths + ([access.server_path(named)] if named else [])
