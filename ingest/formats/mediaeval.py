"""MediaEval 2022. The words of its headers are not published, so columns go by position."""

import re
from collections.abc import Iterator

from fauxward.core.classes import CATEGORIES, CATEGORY_CLASSES, SPREADERS
from fauxward.core.errors import InputError
from fauxward.ingest.format import Format, feed, guarded, header_of
from fauxward.ingest.sink import Sink
from fauxward.ingest.source import Source
from fauxward.ingest.tables import columns
from fauxward.ingest.tables.reader import LINE, delimited

# A browser or a file manager adds to the name of a copy.
NAME = re.compile(r"(user_graph|user_info|task_([123])_(dev|test))(?:[ _-]*(?:\(\d+\)|copy|\d+))*\.csv", re.IGNORECASE)
USER_INFO = "id created_at verified description_length favourites followers statuses friends country state city"
# pandas writes 101 as 101.0. A longer id keeps that mark of having been rounded, and is rejected for it.
ID, CODE = r'"?(\d{1,15}(?=\.0)|\d+(?:\.0)?)(?:\.0)?"? *', r'"?(\d)(?:\.0)?"? *'
EMPTY_ROW = re.compile(r"([,;\t]+|```)\n?")
PROFILE_ROW = re.compile(r'^"?\d+[^\n]{8,40}\b(true|false|0|1)\b(\W+\d+){5}', re.IGNORECASE | re.MULTILINE)
EDGE_ROWS = re.compile(r'^"?\d[\d.]*(?:"?[,;\t] *"?\d[\d.]*){2}"?$', re.MULTILINE)
ROWS = {  # the fields before the text, which is last and may hold commas and line breaks, quoted or not
    ("1", "dev"): [ID, *[CODE] * 9],
    ("1", "test"): [ID],
    ("3", "dev"): [ID, *[CODE] * 9, ID, CODE],
    ("3", "test"): [ID, ID],
}


def _read(source: Source, sink: Sink) -> None:
    name, task, part = NAME.findall(source.parts[-1].lower())[0]
    if name == "user_graph":
        fields = ["source", "target", "weight"][: 3 if sink.options.weights else 2]
        feed("follows", delimited(source, ["source", "target", "weight"]), {field: field for field in fields}, sink)
    elif name == "user_info":
        feed("users", delimited(source, USER_INFO.split()), {field: field for field in USER_INFO.split()}, sink)
    else:
        (_read_users if task == "2" else _read_tweets)(source, task, part, sink)


def _label_user(user: str, code: str, sink: Sink) -> None:
    if code not in SPREADERS:
        raise ValueError(f"a user's label is 1 or 2, not {code}")
    sink.label("user", user, "spreader", SPREADERS[code])
    sink.concern["spreader"] = ["spreader"]


def _read_users(source: Source, task: str, part: str, sink: Sink) -> None:
    def take(row: dict[str, str], sink: Sink) -> None:
        id = re.sub(r"^(\d{1,15})\.0$", r"\1", row["id"].strip())
        if part == "dev":
            _label_user(id, row["label"].strip().removesuffix(".0"), sink)
        sink.user(id=id, split="train" if part == "dev" else "test")

    for batch in delimited(source, ["id", "label"]).batches(sink.reject):
        for row in batch.iter_rows(named=True):
            sink.line = row[LINE]
            guarded(take, row, sink)


def _rows(source: Source, start: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    """A line that starts with no id, or comes inside an open quote, continues the text before it."""
    first, row = 0, ""
    with source.text() as lines:
        for number, line in enumerate(lines, 1):
            if EMPTY_ROW.fullmatch(line):
                continue
            known = start.match(row)
            quoted = known and row[known.end() :].startswith('"') and row.count('"') % 2 and len(row) < 2000
            if (start.match(line) and not (quoted and start.groups == 1)) or (
                re.match(r"\d+(\.0)?[,;\t]", line) and not quoted
            ):
                if first:
                    yield first, row
                first, row = number, ""
            row += line
    if first:
        yield first, row


def _read_tweets(source: Source, task: str, part: str, sink: Sink) -> None:
    start = re.compile("".join(rf"{field}[,;\t] *" for field in ROWS[task, part]))
    strongest: dict[tuple[str, str], tuple[str, int]] = {}  # a code, and its line

    def take(row: str, sink: Sink) -> None:
        if not (found := start.match(row)):
            raise ValueError(f"{start.groups} numbers should come before the text")
        tweet, *rest = found.groups()
        codes, user = rest[:9] if part == "dev" else [], rest[9:] if part == "dev" else rest
        if wrong := set(codes) - set(CATEGORY_CLASSES):
            raise ValueError(f"a category's label is 1, 2 or 3, not {min(wrong)}")
        text = row[found.end() :].strip()
        if quoted := re.fullmatch(r'"((?:[^"]|"")*+)"[,;\t]*', text):
            text = quoted[1].replace('""', '"')
        if len(user) == 2:
            _label_user(user[0], user[1], sink)
        sink.item(
            id=tweet,
            is_post=True,
            author=user[0] if user else None,
            text=text,
            split="train" if part == "dev" else "test",
            community=None if user else "subtask 1",
        )
        for category, code in zip(CATEGORIES, codes, strict=False):
            sink.label("post", tweet, category, CATEGORY_CLASSES[code])
            sink.concern[category] = ["promotes"]
            if user:
                strongest[user[0], category] = max((code, sink.line), strongest.get((user[0], category), ("", 0)))

    sink.line = 0
    for sink.line, row in _rows(source, start):
        guarded(take, row, sink)
    if not sink.line and source.head.strip().count("\n"):
        raise InputError(f"{source.name} has the name of a MediaEval file, but none of its rows starts with a number.")
    for (user, category), (code, sink.line) in strongest.items():
        sink.label("user", user, category, CATEGORY_CLASSES[code])


def _matches(source: Source) -> bool:
    """People give the names user_graph.csv and user_info.csv to tables of their own too, which go by their headers."""
    if not (found := NAME.fullmatch(source.parts[-1].lower())):
        return False
    if found[1] == "user_graph":
        named = columns.find_edges(header_of(source), source.options.map).keys() >= {"source", "target"}
        return not named and bool(EDGE_ROWS.search(source.head))
    return found[1] != "user_info" or bool(PROFILE_ROW.search(source.head))


FORMAT = Format("mediaeval", _matches, _read, by_path=True)
