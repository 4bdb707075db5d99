"""Self-contained HTML pages. Jinja escapes every value, and the pages' policy forbids fetching anything."""

import re
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from fauxward.core.files import replacing
from fauxward.core.results.evaluation import Evaluation
from fauxward.core.statements import WORDING, duration


def is_web_address(text: object) -> bool:
    return isinstance(text, str) and text.lower().startswith(("https://", "http://"))


def write_page(template: str, path: Path, **values: Any) -> None:
    pages = Environment(loader=FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True)
    pages.globals["no_intent"] = WORDING["no_intent"]
    pages.filters["duration"] = duration
    pages.tests["web_address"] = is_web_address
    pages.filters["figure"] = lambda value: "–" if value is None else f"{value:.3f}"
    pages.filters["without_links"] = lambda text: re.sub(r"\s*(?:https?://|\S*\[link-)\S+", "", text) or text
    pages.filters["as_quote"] = lambda text: " ".join(re.sub(r"^(?:\.?@[\w-]+\s+)+", "", text or "").split())
    pages.filters["number"] = "{:,}".format
    pages.filters["percent"] = "{:.0%}".format
    pages.filters["date"] = lambda value: f"{value.day} {value:%b %Y}"
    pages.filters["time"] = lambda value: f"{value.day} {value:%b %Y, %H:%M} UTC"
    pages.filters["count"] = lambda value, one, several=None: f"{value:,} {one if value == 1 else several or one + 's'}"
    made = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    with replacing(path) as draft:
        draft.write_text(
            pages.get_template(template).render(made=made, fauxward=version("fauxward"), **values), "utf-8"
        )


def write_report(report: Evaluation, path: Path) -> None:
    from plotly.offline import get_plotlyjs

    from fauxward.output import figures

    plots = [
        plot.to_html(include_plotlyjs=False, full_html=False, config=figures.CONFIG)
        for plot in figures.of_report(report)
    ]
    write_page("report.html", path, report=report, plots=plots, plotly=get_plotlyjs())
