"""Who may use the dashboard, and which of the server's files they may name."""

import hmac
import os
import threading
import time
from pathlib import Path

import streamlit as st

from fauxward.core.errors import InputError
from fauxward.dashboard import ui
from fauxward.serving import PASSWORD, is_loopback

_guessing = threading.Lock()  # one wrong guess a second, over all visitors


def is_public() -> bool:
    return not is_loopback(st.get_option("server.address") or "")


def require_login() -> None:
    password = os.environ.get(PASSWORD, "")
    if st.session_state.get("signed_in") or not (password or is_public()):
        return
    st.title("Fauxward")
    with st.form("login", width=420):
        given = st.text_input("Password", type="password")
        if st.form_submit_button("Sign in", type="primary"):
            with _guessing:
                if password and hmac.compare_digest(given.encode(), password.encode()):
                    st.session_state["signed_in"] = True
                    st.rerun()
                time.sleep(1)
            st.error("That is not the password.")
    st.stop()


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
