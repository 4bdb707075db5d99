"""Commands that run in other processes, and their progress."""

from typing import Any

import streamlit as st

from fauxward.core.results.operations import BackgroundCommand
from fauxward.core.values import Json
from fauxward.dashboard.components import ui

AUTOMATIC = "automatic"


def start(title: str, *arguments: str, **options: Any) -> None:
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
        if value and value != AUTOMATIC
    ]
    ui.workspace().start_in_background(title, ui.dataset(), [arguments[0], *flags, "--", *arguments[1:]])


def _analyse_button() -> None:
    running = any(
        each["running"] and each["command"] == "analyse" and each["dataset"] == ui.dataset()
        for each in ui.workspace().in_background()
    )
    arguments = f"Analysing {ui.dataset()}", "analyse"
    st.button(
        "Analyse", type="primary", disabled=running, on_click=start, args=arguments, kwargs={"dataset": ui.dataset()}
    )


def offer_analysis(what_for: str) -> bool:
    """Returns whether the data as it is now has been analysed."""
    watch("analyse")
    if not (is_analysed := ui.workspace().is_analysed(ui.dataset())):
        st.info(f"The data as it is now has not been analysed. {what_for}")
        _analyse_button()
    return is_analysed


def watch(only: str | None = None, *, told: bool = False) -> None:
    """Show what is running, and how the last command ended; or that of the command `only`, on this dataset.

    The success of that one is only `told` on request.
    """

    def listed() -> list[BackgroundCommand]:
        found = ui.workspace().in_background()
        return [each for each in found if not only or (each["command"], each["dataset"]) == (only, ui.dataset())]

    was_running = sum(command["running"] for command in listed())

    @st.fragment(run_every=2 if was_running else None)
    def report() -> None:
        commands = listed()
        if sum(command["running"] for command in commands) < was_running:
            st.rerun()
        for command in [each for number, each in enumerate(commands) if each["running"] or not number]:
            if command["running"]:
                with st.status(ui.literal(command["title"]), expanded=True):
                    st.text(command["progress"] or "Starting...")
            elif command["error"]:
                st.error(ui.literal(f"{command['title']} failed. {command['error']}"))
            elif told or not only:
                st.success(ui.literal(f"{command['title']}: {_outcome(command['result'])}"))

    report()


def _outcome(result: Json) -> str:
    if "fetched" in result:
        problems = "".join(f" {count:,} failed, as {why}." for why, count in result["problems"].items())
        return f"{result['had']:,} of {result['addresses']:,} are here.{problems}"
    if "scored" in result:
        note = "" if result.get("in_use", True) else " They are not the default; the queue can show them."
        return f"{result['scored']:,} scored.{note}"
    if result.get("promoted") is False and result["version"]:
        return f"saved as version {result['version']}, and version {result['in_use']} stays in use; {result['reason']}."
    return f"{result.get('reason') or 'done'}."
