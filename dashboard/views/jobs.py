"""The scheduled jobs and how they have fared."""

import streamlit as st

from fauxward.dashboard.components import ui


def show() -> None:
    st.title("Jobs")
    found = ui.workspace().jobs_list()
    if not found["jobs"]:
        st.info("No jobs yet. Declare them in the workspace's `jobs.toml`, and start `fauxward jobs serve`.")
    elif not found["serving"]:
        st.warning("No scheduler is running for this workspace. `fauxward jobs serve` starts one.")
    for job in found["jobs"]:
        with st.container(border=True):
            st.subheader(ui.literal(job["name"]))
            st.caption(ui.literal(f"{job['schedule'] or 'No schedule'} ({job['timezone']}): {', '.join(job['steps'])}"))
            status, error = next(((run["status"], run["error"]) for run in job["runs"]), ("never", None))
            times = {"Last success (UTC)": job["last_success"], "Next run": job["next_run"]}
            shown = {"Last run": status} | {name: (at or "none")[:16].replace("T", " ") for name, at in times.items()}
            for column, (name, value) in zip(st.columns(3), shown.items(), strict=True):
                column.metric(name, value)
            problems = [error, *(each for each in job["bad_files"].values() if each not in (error or ""))]
            if job["undelivered_alerts"]:
                problems.append(f"{job['undelivered_alerts']} alerts are waiting to be delivered.")
            problems += [
                f"The alert for {id} was given up: {why}" for id, why in list(job["refused_alerts"].items())[-5:]
            ]
            for problem in filter(None, problems):
                st.error(ui.literal(problem))
            for note in job["notes"]:
                st.info(ui.literal(note))
            if job["runs"]:
                ui.table(
                    [{key: run.get(key) for key in ("started", "status", "seconds", "error")} for run in job["runs"]],
                    height=180,
                )
