"""Plots of an evaluation, for the dashboard and the HTML report, in Okabe and Ito's colours for the colour-blind."""

import html
from typing import Any

import plotly.graph_objects as go

from fauxward.core.results.evaluation import Evaluation

BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#98A2AE"
COLOURS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", GREY)
CONFIG = {"displaylogo": False, "displayModeBar": False}


def literal(text: object) -> str:
    """Plotly reads tags in any label, and `%{...}` in some."""
    return html.escape(str(text), quote=False).replace("%", "&#37;").replace("$", "&#36;")


def figure(traces: list[Any], title: str = "", x: str = "", y: str = "", **layout: Any) -> go.Figure:
    usual = {"height": 340, "margin": {"l": 10, "r": 10, "t": 40 if title else 10, "b": 10}, "colorway": COLOURS}
    plot = go.Figure(traces, usual | {"title": title, "template": "plotly_white", **layout})
    return plot.update_xaxes(title=x, automargin=True).update_yaxes(title=y, automargin=True)


def _lines(series: dict[str, tuple[Any, Any]], mode: str) -> list[Any]:
    diagonal = go.Scatter(x=[0, 1], y=[0, 1], mode="lines", line={"dash": "dot", "color": GREY}, showlegend=False)
    lines = zip(series.items(), COLOURS * len(series), strict=False)
    return [
        diagonal,
        *(go.Scatter(x=x, y=y, name=name, mode=mode, line_color=colour) for (name, (x, y)), colour in lines),
    ]


def of_report(report: Evaluation) -> list[go.Figure]:
    """ROC, calibration, the first method's confusion and, if it was measured, its early detection."""
    methods = {name: each for name, each in report["methods"].items() if name != "majority"} or report["methods"]
    name, first = next(iter(report["methods"].items()))

    def rates(counts: list[int]) -> list[float]:
        return [count / max(counts[-1], 1) for count in counts]

    roc = {name: (rates(each["roc"]["false_alarms"]), rates(each["roc"]["hits"])) for name, each in methods.items()}
    calibration = {
        name: (each["calibration"]["predicted"], each["calibration"]["true"]) for name, each in methods.items()
    }
    classes = [literal(each) for each in report["classes"]]
    grid = go.Heatmap(
        z=first["confusion"], x=classes, y=classes, colorscale="Blues", texttemplate="%{z}", showscale=False
    )
    axis = {"type": "category"}
    plots = [
        figure(_lines(roc, "lines"), "ROC", "false positive rate", "recall"),
        figure(_lines(calibration, "lines+markers"), "Calibration", "probability given", "share that was of concern"),
        figure(
            [grid], f"Confusion of {name}", "predicted", "labelled", xaxis=axis, yaxis=axis | {"autorange": "reversed"}
        ),
    ]
    if early := report.get("early"):
        points = {age: each["macro_f1"] for age, each in early.items()} | {"all": first["macro_f1"]}
        curve = go.Scatter(x=list(points), y=list(points.values()), line_color=BLUE)
        plots.append(figure([curve], "Early detection", "age of the thread", "macro-F1", yaxis={"range": [0, 1.02]}))
    return plots
