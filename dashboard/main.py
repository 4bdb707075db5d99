"""The entry script: the choice of dataset, and the router."""

import getpass
from contextlib import suppress

import streamlit as st

from fauxward.core.errors import ConnectionLostError, DatabaseError, FauxwardError
from fauxward.dashboard.components import access, ui
from fauxward.dashboard.views import (
    accounts,
    claims,
    cypher,
    data,
    fact_checks,
    groups,
    jobs,
    models,
    pictures,
    post,
    queue,
    user,
)

st.set_page_config("Fauxward", "🔎", layout="wide", menu_items={})
st.html("<style>.block-container { padding: 2.5rem 3rem }</style>")
VIEWS = {
    "queue": (queue.show, "checklist"),
    "claims": (claims.show, "campaign"),
    "pictures": (pictures.show, "image"),
    "fact-checks": (fact_checks.show, "fact_check"),
    "groups": (groups.show, "groups"),
    "accounts": (accounts.show, "hub"),
    "post": (post.show, "forum"),
    "user": (user.show, "person"),
    "data": (data.show, "database"),
    "models": (models.show, "model_training"),
    "cypher": (cypher.show, "terminal"),
    "jobs": (jobs.show, "schedule"),
}
st.session_state["pages"] = pages = {
    name: st.Page(show, title=name.capitalize(), icon=f":material/{icon}:", url_path=name, default=name == "queue")
    for name, (show, icon) in VIEWS.items()
}
page = st.navigation(list(pages.values()))


def choose_dataset() -> None:
    """The address wins over the session, so that a link from a colleague opens what they saw."""
    names = ui.workspace().datasets()
    wanted = (
        st.session_state.pop("open_dataset", None) or st.query_params.get("dataset") or st.session_state.get("dataset")
    )
    if wanted and names and wanted not in names:
        st.warning(f"There is no dataset {ui.literal(wanted)} here.")
    st.session_state["dataset"] = wanted if wanted in names else next(iter(names), None)

    def changed() -> None:
        st.session_state.pop("receipt", None)
        st.query_params["dataset"] = st.session_state["dataset"]

    if names:
        st.query_params["dataset"] = st.sidebar.selectbox("Dataset", names, key="dataset", on_change=changed)
    st.sidebar.text_input(
        "Your name", "" if access.is_public() else getpass.getuser(), key="by", help="It goes on your labels."
    )
    if names and ui.workspace().is_generated(ui.dataset()):
        st.sidebar.info("This dataset is generated. No post or account in it is real.")


@st.fragment(run_every=3)
def wait_for_database() -> None:
    with suppress(DatabaseError):
        ui.workspace().datasets()
        st.rerun()


try:
    choose_dataset()
    if st.session_state["dataset"] or page is pages["jobs"]:
        page.run()
    else:
        data.show()
except ConnectionLostError as error:
    st.error(f"**Neo4j is not answering.** This page comes back by itself when it does.\n\n{ui.literal(error)}")
    wait_for_database()
except (FauxwardError, OSError) as error:
    st.error(ui.literal(error))
