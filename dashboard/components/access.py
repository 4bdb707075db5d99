"""Which of the server's files a visitor may name."""

from pathlib import Path

import streamlit as st

from fauxward.core.access import is_loopback
from fauxward.core.errors import InputError
from fauxward.dashboard.components import ui


def is_public() -> bool:
    return not is_loopback(st.get_option("server.address") or "")


def server_path(text: str) -> Path:
    if not is_public():
        return Path(text).expanduser()
    if not (allowed := ui.workspace().settings.data_dir):
        raise InputError(
            "This dashboard reads no paths on its server. Upload the file, or set data_dir in its settings."
        )
    root = Path(allowed).resolve()
    path = (root / text).resolve()
    if not path.is_relative_to(root) or not all(inner.resolve().is_relative_to(root) for inner in path.rglob("*")):
        raise InputError(f"This dashboard reads only what is under {root}.")
    return path
