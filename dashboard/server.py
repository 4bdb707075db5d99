"""What `streamlit run` is given: the pages, behind the login if there is a password or a public address."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from fauxward.core.access import PASSWORD
from fauxward.core.settings import secret
from fauxward.dashboard.components.access import is_public
from fauxward.dashboard.login import RequireLogin

login = [Middleware(RequireLogin, secret(PASSWORD))] if secret(PASSWORD) or is_public() else []
app = st.App(Path(__file__).with_name("main.py"), middleware=login)
