"""Pictures and fact-checks, as the brief and a case file show them."""

import base64

import polars as pl

from fauxward.core.images import thumbnail
from fauxward.core.values import Json, Row
from fauxward.export.selection import Selection
from fauxward.workflows import imaging, pictures

SIDE = 320
CAPTIONS, REPLIES = 3, 2


def of_picture(selection: Selection, id: str) -> Json:
    found = pictures.picture(selection.workspace, id)
    about, file = found["picture"], imaging.store_of(selection.workspace).path(found["picture"]["image"])
    shown = selection.with_images and file.exists()
    earliest = selection.hide_rows([found["earliest"]] if found["earliest"] else [], "author")
    return {
        **selection.hide_rows([about])[0],
        "in_datasets": len(about["datasets"]),
        "thumbnail": f"data:image/jpeg;base64,{base64.b64encode(thumbnail(file, SIDE)).decode()}" if shown else None,
        "earliest": next(iter(earliest), None),
        "listed": selection.hide_rows(found["known"][:1]),
        "captions": selection.hide_rows(sorted(found["claims"][1:], key=lambda row: -row["posts"])[:CAPTIONS]),
        "replies": selection.hide_rows(found["replies"][:REPLIES], "author"),
        "labels": selection.hide_rows(found["labels"][:CAPTIONS]),
    }


def likely(selection: Selection, matches: list[Row]) -> list[Row]:
    rows = [row for row in matches if row["likely"]]
    return selection.hide_checks(pl.DataFrame(rows, infer_schema_length=None)).to_dicts() if rows else []
