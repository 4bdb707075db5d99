"""Images that are known to be old or debunked: bare files, and tables that say more about them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from fauxward.core.errors import InputError
from fauxward.core.images import OUTCOME, ImageStore
from fauxward.core.tables import TIME, conform
from fauxward.ingest import files
from fauxward.ingest.local_images import Location, folder_of, locate, store_all
from fauxward.ingest.options import Options
from fauxward.ingest.source import TABLES, Source, sources
from fauxward.ingest.tables import addresses, cells, columns
from fauxward.ingest.tables.reader import LINE

c = pl.col
KNOWN_IMAGE = pl.Schema({**OUTCOME, "note": pl.String(), "date": TIME, "url": pl.String(), "verdict": pl.String()})
RAW = pl.Schema(dict.fromkeys(columns.KNOWN_IMAGES, pl.String()))


def read_known_images(
    paths: Sequence[Path],
    store: ImageStore,
    encoding: str = "utf-8",
    *,
    date_order: str | None = None,
    sheet: str | None = None,
) -> pl.DataFrame:
    """A row for each image, with the columns of KNOWN_IMAGE. One on the web has neither `image` nor `problem` yet."""
    options = Options(encoding=encoding, date_order=date_order, sheet=sheet)
    tables: list[tuple[Location, pl.DataFrame]] = []
    bare: list[tuple[Location | None, str]] = []
    for path in paths:
        more_tables, more_bare = _contents(path, options)
        tables += more_tables
        bare += more_bare

    is_file = c.problem.is_null() & ~c.address.str.contains(addresses.WEB)
    locations = [locate(folder, address) for folder, rows in tables for address in rows.filter(is_file)["address"]]
    described = set(filter(None, locations))
    bare = [(location, name) for location, name in bare if location not in described]
    names = pl.DataFrame({"address": [name for _, name in bare]}, {"address": pl.String})
    rows = pl.concat([*(rows for _, rows in tables), conform(names, KNOWN_IMAGE)])
    outcomes = store_all(locations + [location for location, _ in bare], store)
    return pl.concat([rows.filter(is_file).with_columns(outcomes), rows.remove(is_file)]).unique(maintain_order=True)


def _contents(
    path: Path, options: Options
) -> tuple[list[tuple[Location, pl.DataFrame]], list[tuple[Location | None, str]]]:
    """The tables of images with their folders, and the image files with their names."""
    tables = []
    bare: list[tuple[Location | None, str]] = []
    start = path.absolute().as_posix()
    remedy = "Give JPEG, PNG, WebP, GIF or AVIF files, or a table with a column image, file or media."
    for source, file in sources(path, options):
        is_image, name = files.is_image(source.name), source.name.removeprefix(f"{start}/")
        if is_image and source.name == start:
            bare.append((Location(path.resolve().as_posix()), path.name))
        elif is_image:
            bare.append((locate(Location(start, folder_of(source.name, file).archive), name), name))
        elif source.name == start or source.suffix in (*TABLES, ".json"):
            with files.reading(source.name):
                if (rows := _table(source)) is not None:
                    tables.append((folder_of(source.name, file), rows))
                elif source.table and source.suffix in TABLES:  # its notes would be lost in silence
                    seen = ", ".join(source.table.header[:20])[:300]
                    raise InputError(f"{source.name} has no column of images. Its columns: {seen}. {remedy}")
    if not bare and not any(rows.height for _, rows in tables):
        raise InputError(f"{path} holds no image. {remedy}")
    return tables, bare


def _table(source: Source) -> pl.DataFrame | None:
    """A row for each address in a table of images. A row that is unusable has its place as its address."""
    if not (table := source.table) or "address" not in (found := columns.find(table.header, columns.KNOWN_IMAGES, {})):
        return None
    unusable: list[tuple[str, str]] = []

    def reject(line: int, reason: str, _: Any = None) -> None:
        unusable.append((f"{source.parts[-1]}, line {line}", reason.partition(":")[0]))

    rows = conform(table.whole(found, reject), RAW)
    rows = rows.with_columns(
        addresses.media(rows["address"]),
        addresses.web(c.url),
        cells.dates(rows["date"], source.options.date_order),
        c("note", "verdict").str.strip_chars().replace("", None),
    )
    for line in rows.filter(c.address.is_null())[LINE]:
        reject(line, "the row names no image")
    problems = pl.DataFrame(unusable, {"address": pl.String, "problem": pl.String}, orient="row")
    usable = rows.drop(LINE).drop_nulls("address").explode("address")
    return pl.concat([conform(usable, KNOWN_IMAGE), conform(problems, KNOWN_IMAGE)])
