"""Graphs as GraphML, GEXF, or a list of edges without a header (SNAP)."""

import re
from xml.etree.ElementTree import Element, ParseError, iterparse

import polars as pl
from defusedxml import DefusedXmlException
from defusedxml import ElementTree as Defused

from fauxward.core.errors import InputError
from fauxward.core.values import Json
from fauxward.ingest.format import Format, feed
from fauxward.ingest.options import MAX_NESTING
from fauxward.ingest.sink import Sink
from fauxward.ingest.source import Source
from fauxward.ingest.tables import columns


def _is_xml(source: Source) -> bool:
    with source.open() as stream:
        return bool(re.match(rb"\W*<.*<(graphml|gexf)\b|\W*<(graphml|gexf)\b", stream.read(4096), re.DOTALL))


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _read_xml(source: Source, sink: Sink) -> None:
    titles: dict[tuple[str | None, str | None], str] = {}
    path: list[Element] = []
    undirected, sink.line = False, 0
    with source.open() as stream:
        try:
            # Entities are declared before the root, so the slow parser that refuses them need go no further.
            next(Defused.iterparse(stream, ("start",)))
            stream.seek(0)
            for event, element in iterparse(stream, ("start", "end")):
                tag, get = _tag(element), element.get
                if event == "start":
                    path.append(element)
                    if len(path) > MAX_NESTING:
                        raise InputError(f"{source.name} is nested more than {MAX_NESTING} deep, which is the limit.")
                    if tag == "graph":
                        undirected = get("edgedefault", get("defaultedgetype", "undirected")) != "directed"
                    continue
                path.pop()
                if tag in ("key", "attribute") and path:
                    title = columns.tidy(get("attr.name") or get("title") or get("id") or "")
                    titles[get("for") or path[-1].get("class"), get("id")] = title
                elif tag in ("node", "edge") and path:
                    sink.line += 1
                    values = _values(element, tag, titles) if len(element) else {}
                    _take(element, values, undirected, sink)
                    del path[-1][:]
        except DefusedXmlException as error:
            raise InputError(f"{source.name} declares XML entities, which are never resolved.") from error
        except (ParseError, LookupError, ValueError) as error:
            raise InputError(f"{source.name} is not well-formed XML: {error}") from error


def _values(element: Element, tag: str, titles: dict[tuple[str | None, str | None], str]) -> Json:
    return {
        titles.get((tag, key), titles.get(("all", key), "")): inner.get("value", inner.text)
        for inner in element.iter()
        if (key := inner.get("key") or inner.get("for")) and _tag(inner) in ("data", "attvalue")
    }


def _take(element: Element, values: Json, undirected: bool, sink: Sink) -> None:
    get = element.get
    if _tag(element) == "edge":
        kind = get("type") or {"true": "directed", "false": "undirected"}.get(get("directed", ""))
        weight = get("weight", values.get("weight")) if sink.options.weights else None
        sink.follow(
            source=get("source"), target=get("target"), weight=weight, mutual=kind != "directed" if kind else undirected
        )
        return
    # In these formats a node's label is its caption; --map label=ATTRIBUTE names a class.
    known = {
        field: values.pop(columns.tidy(name))
        for field, name in sink.options.map.items()
        if columns.tidy(name) in values
    }
    sink.mapped |= known.keys()
    caption = values.pop("label", None) or values.pop("name", None) or get("label")
    attributes = {columns.attribute(name): value for name, value in values.items() if name}
    sink.user(**attributes | {"id": get("id"), "name": caption} | known)


def _is_edge_list(source: Source) -> bool:
    """Only numbers are taken for ids unasked, unless the file's ending says what it is."""
    if not (table := source.table) or table.headed or not 2 <= len(table.header) <= 3:
        return False
    return source.name.endswith((".edges", ".edgelist")) or all(re.fullmatch(r"[\d_]+", name) for name in table.header)


def _read_edge_list(source: Source, sink: Sink) -> None:
    if not (table := source.table) or len(table.header) < 2:
        raise InputError(f"{source.name} is not a list of edges.")
    fields = dict(zip(("source", "target", "weight")[: 3 if sink.options.weights else 2], table.header, strict=False))
    feed("follows", table, fields, sink, ~pl.col(table.header[0]).str.starts_with("#").fill_null(False))


XML = Format("graph-xml", _is_xml, _read_xml)
EDGE_LIST = Format("edge-list", _is_edge_list, _read_edge_list)
