"""What to review next."""

from typing import get_args

import streamlit as st

from fauxward.core.rates import in_words
from fauxward.core.results import review
from fauxward.core.results.data import Exportable
from fauxward.core.results.scores import ScoreRun
from fauxward.core.values import Arguments, Row
from fauxward.dashboard.components import judging, ui

PAGE = 10
ORDERS = {
    "score": "Score",
    "priority": "Review priority",
    "uncertainty": "What a label would teach most",
    "none": "None",
}
EXPORTS = {
    "CSV": "csv",
    "Excel": "xlsx",
    "Parquet": "parquet",
    "Gephi (GEXF)": "gexf",
    "GraphML": "graphml",
    "Case file of the top ten": "html",
}


def show() -> None:
    workspace, dataset = ui.workspace(), ui.dataset()
    st.title("Queue")
    counts = workspace.stats(dataset)
    kinds = ["posts", "users"] if counts["posts"] + counts["placeholder_posts"] else ["users"]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = st.selectbox("Show", kinds, key="of", bind="query-params", width=110)
        of = kind.removesuffix("s")
        run, whose = _choose_scores(of)
        orders = review.orders(of, run)
        order = st.selectbox(
            "Order", orders, format_func=ORDERS.__getitem__, key="order", bind="query-params", width=160
        )
        labelled = max((sum(each["classes"].values()) for each in counts["targets"] if each["of"] == of), default=0)
        total = counts["posts"] if of == "post" else counts["users"]
        states = sorted(review.STATES, key=lambda name: name != "all" and labelled >= total > 0)
        state = st.selectbox("State", states, key="state", bind="query-params", width=140)
        filters: Arguments = {
            "text": st.text_input("Search", key="text", bind="query-params", placeholder="words, name or id", width=170)
        }
        if of == "post":
            with st.popover("Filters", icon=":material/filter_list:"):
                filters |= _post_filters()
        with st.popover("Export", icon=":material/download:"):
            _export(kind, whose)
    page = st.session_state.get("page", 1)
    found = workspace.queue(
        dataset,
        users=of == "user",
        order=order,
        state=state,
        limit=PAGE,
        offset=(page - 1) * PAGE,
        **filters,
        **whose,
    )
    _notices(found)
    names = judging.classes(of, found["target"], found["run"])
    for item in found["items"]:
        _card(item, found, names, whose)
    if not found["items"]:
        st.info("Nothing matches. Try another state, filter or page.")
    if found["total"] > PAGE or page > 1:
        st.number_input(
            f"Page, of {-(-found['total'] // PAGE):,}", min_value=1, key="page", bind="query-params", width=160
        )


def _choose_scores(of: str) -> tuple[ScoreRun | None, Arguments]:
    """The run to show, and the `target` and `model` that name it wherever it is not the default."""
    workspace, dataset = ui.workspace(), ui.dataset()
    runs, usual = [run for run in workspace.last_runs(dataset) if run["of"] == of], workspace.scores_in_use(dataset, of)
    labelled = [each["target"] for each in workspace.targets(dataset) if each["of"] == of]
    targets = list(dict.fromkeys([*([usual["target"]] if usual else []), *labelled, *(run["target"] for run in runs)]))
    whose = {}
    if len(targets) > 1:
        whose["target"] = st.selectbox("Target", targets, key="target", bind="query-params", width=130)
        runs = [run for run in runs if run["target"] == whose["target"]]
    if not (offered := {run["model"]: run for run in sorted(runs, key=lambda run: not run["in_use"])}):
        return None, whose
    run = offered[st.selectbox("Model", list(offered), key="model", bind="query-params", width=150)]
    if not run["in_use"]:
        whose["model"] = run["model"]

        def use() -> str:
            workspace.use(run["model"], dataset)
            return f"{run['model']} now gives the scores for {run['target']}."

        about = "Show this model's scores to everyone: here, on every page, in exports and in Cypher."
        st.button("Make it the default", help=about, on_click=ui.attempt, args=(use,))
    return run, whose


def _post_filters() -> Arguments:
    dates: Arguments = {
        "value": None,
        "min_value": "1990-01-01",
        "max_value": "2100-01-01",
        "bind": "query-params",
    }
    return {
        "since": st.date_input("From", key="since", **dates),
        "until": st.date_input("To", key="until", **dates),
        "group": st.selectbox(
            "Event, story or community", ui.workspace().groups(ui.dataset()), None, key="group", bind="query-params"
        ),
        "images_only": st.checkbox("Only posts with an image", key="images", bind="query-params"),
        "copies": st.checkbox("One post for each claim", True, key="copies", bind="query-params"),
    }


def _export(kind: str, whose: Arguments) -> None:
    workspace, dataset = ui.workspace(), ui.dataset()
    ending = EXPORTS[st.selectbox("Kind of file", list(EXPORTS))]
    what = st.selectbox(
        "Of",
        list(dict.fromkeys([kind, *get_args(Exportable)])) if ending in ("csv", "xlsx", "parquet") else [kind],
    )
    real = st.checkbox(
        "Use real account names", help="Otherwise accounts are pseudonymised, in mentions and links too."
    )
    ui.download(
        "Download",
        f"{what}.{ending}",
        lambda path: workspace.export(dataset, path, what=what, real_names=real, **whose),
    )


def _notices(found: review.Queue) -> None:
    if found["stale"]:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(f"The scores are stale: {found['stale']}.", icon=":material/history:")
            ui.link("models", "Score again", "model_training")
    if found["run"] and found["unreliable"]:
        st.warning(ui.literal(f"Do not rely on the model {found['run']['model']}: {found['unreliable']}."))
    summary = f"{found['total']:,} {found['of']}s."
    if not found["run"]:
        order = {"priority": "order of review priority", "uncertainty": "order of what a label would teach"}
        summary += f" No model of yours has scored them yet, so they are in {order.get(found['order'], 'no order')}."
    if audit := found["audit"]:
        summary += f" Random items that {audit['model']} got right: {in_words(audit)}."
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(ui.literal(summary))
        if last := judging.clicks().last_label:
            text = ui.literal(f"Undo {last['id'][-24:]} as {last['class']}")
            st.button(
                text,
                f"undo {last['entry']}",
                icon=":material/undo:",
                type="tertiary",
                on_click=judging.undo,
                args=(last,),
            )


def _card(item: Row, found: review.Queue, names: list[str], whose: Arguments) -> None:
    of, id = found["of"], item["id"]
    with st.container(border=True):
        number, body, actions = st.columns([1.2, 7, 3], vertical_alignment="center")
        if item["random"]:  # the score would sway the label that it is judged by
            number.metric(
                "random item", "?", help="Drawn at random, to measure the model's accuracy without the queue's bias."
            )
        elif found["run"] and item["predicted"] and found["order"] not in ("priority", "none") and not item["caveat"]:
            number.metric(ui.literal(" or ".join(found["run"]["concern"])), f"{item['concern']:.0%}")
        elif of == "post":
            number.metric("priority", f"{item['priority']:.0f}")
        with body.container(gap="xsmall"):
            if (
                text := item.get("text")
                or item.get("name")
                or ("(the post itself is missing)" if item.get("placeholder") else None)
            ):
                st.text(text[:280] + "…" * (len(text) > 280))
            marks = {
                "blue": item["new"] and "new",
                "green": item["label"] and f"labelled {item['label']}",
                "orange": item["caveat"] and f"too little evidence: {item['caveat']}",
                "violet": item["disputed"] and "labellers disagree",
                "yellow": item.get("copies") and f"{item['copies']} more like it",
            }
            badges = " ".join(f":{colour}-badge[{ui.literal(mark)}]" for colour, mark in marks.items() if mark)
            about = [
                item.get("created_at") and f"{item['created_at']:%Y-%m-%d}",
                item.get("event") or item.get("community"),
                item.get("reasons"),
                item.get("rests_on") and f"its score rests on {item['rests_on']}",
            ]
            st.caption(f"{badges} {ui.literal(' · '.join(filter(None, about)))}")
            with st.container(horizontal=True):
                ui.link_to_subject(of, id, whose)
                if item.get("claim", "").startswith("claim-") and item["claim"] != id:
                    ui.link("claims", item["claim"], "campaign", id=item["claim"])
        with actions.container(horizontal=True, horizontal_alignment="right"):
            for name in names:
                st.button(
                    ui.literal(name),
                    f"label {len(id)} {id} {name}",
                    on_click=judging.label,
                    args=(id, of, found["target"], name, whose.get("model")),
                )
