"""Published fact-checks, from JSON, saved pages and tables, as one table."""

import hashlib
import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from fauxward.core.errors import InputError
from fauxward.core.tables import TIME, conform
from fauxward.core.values import Row
from fauxward.ingest import files
from fauxward.ingest.claim_reviews import Page, reviews_in
from fauxward.ingest.options import MAX_CLAIM, MAX_ID, MAX_PAGE, MB, Options
from fauxward.ingest.sink import ROUNDED
from fauxward.ingest.source import TABLES, Source, sources
from fauxward.ingest.tables import addresses, cells, columns
from fauxward.ingest.tables.reader import LINE
from fauxward.ingest.textfile import Broken

c = pl.col
TEXTS = ("claim", "title", "verdict", "publisher")
RAW = pl.Schema(dict.fromkeys(("id", *TEXTS, "url", "date"), pl.String()))
FACT_CHECK = pl.Schema({**RAW, "date": TIME})
JSON = (".json", ".jsonld")
ENDINGS = (*TABLES, *JSON, ".html", ".htm", ".xhtml", ".txt")  # of the files tried in a folder or archive
NO_FACT_CHECK = "a whole file with no fact-check"


class NoFactCheckError(InputError):
    """A sound file that holds something else."""


def read_fact_checks(
    paths: Sequence[Path], encoding: str = "utf-8", *, date_order: str | None = None, sheet: str | None = None
) -> tuple[pl.DataFrame, dict[str, int]]:
    """A row for each fact-check, with the columns of FACT_CHECK, and how many records were left out, by reason."""
    options = Options(encoding=encoding, date_order=date_order, sheet=sheet)
    left_out: Counter[str] = Counter()
    found = [rows for path in paths for rows in _read_path(path, options, left_out)]
    return _one_for_each_id(pl.concat([FACT_CHECK.to_frame(), *found]), left_out), dict(+left_out)


def _read_path(path: Path, options: Options, left_out: Counter[str]) -> list[pl.DataFrame]:
    """A folder or archive may hold other files too, but each path must give some fact-check."""
    found, others = [], []
    for source, _ in sources(path, options):
        if source.name == path.absolute().as_posix() or source.suffix in ENDINGS:
            try:
                with files.reading(source.name):
                    found.append(_read_file(source, left_out))
            except NoFactCheckError as error:
                others.append(f"{source.name} holds no fact-check: {error}.")
    if not found:
        raise InputError(" ".join(others[:3]) or f"{path} holds no table, JSON file or saved page.")
    left_out[NO_FACT_CHECK] += len(others)
    return found


def _read_file(source: Source, left_out: Counter[str]) -> pl.DataFrame:
    faults: Counter[str] = Counter()
    if source.magic == b"%PDF" or files.is_image(source.name):
        raise NoFactCheckError("it is a PDF or an image. Save the page as HTML, or give its claim in a table")
    if source.is_text and not source.head.strip():
        raise NoFactCheckError("it is empty")
    if source.head.lstrip().startswith("<"):
        rows = _from_page(source, faults)
    elif source.is_json or source.suffix in JSON:
        rows = _from_json(source, faults)
    else:
        rows = _from_table(source, faults)
    rows = _usable(rows, faults)
    left_out.update(faults)
    if rows.is_empty():
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in (+faults).items())
        raise NoFactCheckError(f"every record was left out ({reasons})" if reasons else "it has no rows")
    return rows


def _from_page(source: Source, faults: Counter[str]) -> pl.DataFrame:
    with source.text() as stream:
        text = stream.read(MAX_PAGE + 1)
    if len(text) > MAX_PAGE:
        raise InputError(f"{source.name} is a page of over {MAX_PAGE // MB} MB, which is the limit.")
    page = Page(text)
    documents = list(page.documents())
    broken = [each for each in documents if isinstance(each, Broken)]
    # The blocks go together, since one may refer to what another describes.
    rows = _reviews([documents, *broken], source.options.date_order, faults)
    if rows.is_empty() and not broken:
        raise NoFactCheckError("the page has no ClaimReview in JSON-LD. Give its claim and verdict in a table instead")
    url = pl.coalesce(addresses.web(c.url), pl.lit(page.url, pl.String))
    return rows.with_columns(url, c.title.fill_null(pl.lit(page.title, pl.String)))


def _from_json(source: Source, faults: Counter[str]) -> pl.DataFrame:
    if source.is_json_lines:
        rows = _reviews((record for _, record in source.records()), source.options.date_order, faults)
    elif isinstance(source.document, Broken):
        raise InputError(f"{source.name} is {source.document.reason}.")
    else:
        rows = _reviews([source.document], source.options.date_order, faults)
    if rows.height:
        return rows
    faults.clear()
    first = next(iter(source.sample), {})
    if isinstance(error := first.get("error"), dict):
        raise NoFactCheckError(f"it is a service's error message ({str(error.get('message'))[:200]})")
    if not first or first.keys() & {"@context", "@type", "claims"}:
        raise NoFactCheckError("it has neither a ClaimReview nor a claim that Google's API found")
    return _from_table(source, faults)


def _reviews(documents: Iterable[Any], date_order: str | None, faults: Counter[str]) -> pl.DataFrame:
    found: list[Row] = []
    for document in documents:
        if isinstance(document, Broken):
            faults["not valid JSON"] += 1
        else:
            found += reviews_in(document)
    rows = pl.DataFrame(found, RAW)
    # A feed mixes publishers, so one's 24/03/2021 says nothing of how another orders day and month.
    return rows.with_columns(cells.dates(rows["date"], date_order, mixed=True))


def _from_table(source: Source, faults: Counter[str]) -> pl.DataFrame:
    header = table.header if (table := source.table) else []
    found = columns.find(header, columns.FACT_CHECKS, {})
    if "claim" not in found and "text" in header and "rating" in found.get("verdict", ""):  # as Google's API names them
        found["claim"] = "text"
    if not table or "claim" not in found:
        raise NoFactCheckError(
            f"no column is named claim. Its columns: {', '.join(header[:20])[:300]}. "
            "A table needs claim, and may have id, title, verdict, publisher, url and date"
        )
    if "parent_id" in header:
        raise NoFactCheckError("it has the column parent_id, so it is a table of posts")
    rows = conform(table.whole(found, lambda _, reason, __: faults.update([reason.partition(":")[0]])), RAW)
    ids, rounded = cells.ids(rows["id"])
    faults[f"the id {ROUNDED}"] += int(rounded.sum())
    return rows.drop(LINE).with_columns(ids, cells.dates(rows["date"], source.options.date_order)).filter(~rounded)


def _usable(rows: pl.DataFrame, faults: Counter[str]) -> pl.DataFrame:
    """The rows that have a claim, tidied, and each with an id."""
    rows = rows.with_columns(
        *(pl.Series(name, [_plain(text) for text in rows[name]], pl.String) for name in TEXTS),
        addresses.web(c.url.str.replace_all("&amp;", "&")),
    )
    tests = {
        "no claim": c.claim.is_null(),
        f"the claim is longer than {MAX_CLAIM:,} characters": c.claim.str.len_chars() > MAX_CLAIM,
        f"the id is longer than {MAX_ID:,} bytes": c.id.str.len_bytes() > MAX_ID,
    }
    for reason, test in tests.items():
        faults[reason] += rows.filter(test).height
        rows = rows.remove(test)
    host = c.url.str.to_lowercase().str.extract(r"://(?:[^/?#]*@)?(?:www\.)?([^/:?#]+)")
    ids = pl.Series([row["id"] or _made_id(row) for row in rows.iter_rows(named=True)], dtype=pl.String)
    return rows.with_columns(c.publisher.fill_null(host), id=ids)


def _plain(text: str | None) -> str | None:
    """On one line, and without the entities and tags that publishers' systems leave in."""
    text = re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), text or "")
    text = re.sub(r"</?(?:a|b|i|em|strong|span)(?:\s[^<>]*)?>", "", text)
    text = " ".join(re.sub(r"</?(?:p|br|div)(?:[\s/][^<>]*)?>|[\x00-\x1f]", " ", text).split())
    return None if text.lower() in ("", "-", "n/a", "#n/a", "na", "nan", "null") else unicodedata.normalize("NFC", text)


def _letters(text: str) -> str:
    """What is left of a text when its case, quotes and spacing do not count."""
    return re.sub(r"""[\s"'‘’“”«»]+""", "", unicodedata.normalize("NFKC", text).casefold()).rstrip(".")


def _made_id(row: Row) -> str:
    """From the page and the claim, as one page may review several. Stored ids change if this does."""
    page = re.sub(r"(?i)^https?://(www\.)?|[?&](utm_\w+|fbclid)=[^&#]*|#.*", "", row["url"] or "").rstrip("/")
    parts = [page or f"{row['publisher']} {row['verdict']}", row["claim"]]
    return "fc" + hashlib.blake2b("\n".join(map(_letters, parts)).encode(), digest_size=7).hexdigest()


def _one_for_each_id(rows: pl.DataFrame, left_out: Counter[str]) -> pl.DataFrame:
    """Copies of a fact-check fill each other's gaps. Where they differ, the one with the later date wins."""
    rows = rows.with_columns(letters=pl.Series([_letters(claim) for claim in rows["claim"]], dtype=pl.String))
    same = rows.filter(c.letters == c.letters.first().over("id")).drop("letters")
    newest = c(*TEXTS, "url", "date").sort_by("date", maintain_order=True).drop_nulls().last()
    merged = same.group_by("id", maintain_order=True).agg(newest)
    left_out["the id is that of another fact-check"] += rows.height - same.height
    left_out["a copy of another"] += same.height - merged.height
    return merged
