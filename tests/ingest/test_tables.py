"""Tables as people save them."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from datetime import UTC, datetime

import polars as pl
import pytest
from helpers import THREAD, parsed

from fauxward import InputError
from fauxward.ingest import files
from fauxward.ingest.tables import cells

CLEAN = pl.read_csv(THREAD.encode(), infer_schema=False)
TIMES = pl.col("created_at").str.to_datetime("%+")


def content(path, **options):
    sink, records, _ = parsed(path, **options)
    assert not sink.rejects.reasons
    return records.items.drop("file", "line").to_dicts(), records.labels.drop("file", "line").to_dicts()


def save(folder, name, data):
    (path := folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def tarred(name, data):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        (info := tarfile.TarInfo(name)).size = len(data)
        archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def zipped(name, data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return buffer.getvalue()


SAVED = {
    "semicolons.csv": CLEAN.write_csv(separator=";"),
    "tabs.TSV": CLEAN.write_csv(separator="\t"),
    "mark and crlf.csv": "\ufeff" + THREAD.replace("\n", "\r\n"),
    "title.csv": "Comments by text and date\nsep=,\n\n" + THREAD,
    "empty rows.csv": THREAD.replace("c2,", "\n,,,,,,,\n  \nc2,") + "\n\n",
    "total.csv": THREAD + "Total,,,,,,1210,\n",
    "fenced.csv": f"```csv\n{THREAD}```\n",
    "headers.csv": CLEAN.rename(lambda name: f" {name.replace('_', ' ').title()} ").write_csv(),
    "labels.csv": THREAD.replace("fake", " Fake ").replace("real", "REAL"),
    "index.csv": CLEAN.with_row_index("").write_csv(),
    "thousands.csv": THREAD.replace("1200", '"1,200"'),
    "decimal comma.csv": CLEAN.with_columns(pl.col("likes") + ",0").write_csv(separator=";"),
    "day first.csv": CLEAN.with_columns(TIMES.dt.strftime("%d.%m.%Y %H:%M")).write_csv(),
    "month first.csv": CLEAN.with_columns(TIMES.dt.strftime("%m/%d/%y %I:%M %p")).write_csv(),
    "month names.csv": CLEAN.with_columns(TIMES.dt.strftime("%B %d, %Y %H:%M")).write_csv(),
    "offsets.csv": CLEAN.with_columns(TIMES.dt.convert_time_zone("Asia/Kolkata")).write_csv(),
    "seconds.csv": CLEAN.with_columns(TIMES.dt.epoch("s")).write_csv(),
    "milliseconds.csv": CLEAN.with_columns(TIMES.dt.epoch("ms")).write_csv(),
    "typed.parquet": written(CLEAN.with_columns(TIMES, pl.col("likes").cast(int)).write_parquet),
    "book.xlsx": written(
        lambda file: CLEAN.with_columns(TIMES.dt.replace_time_zone(None)).write_excel(file, position="B3")
    ),
    "list.json": CLEAN.write_json(),
    "lines.jsonl": CLEAN.write_ndjson(),
    "a.csv.gz": gzip.compress(THREAD.encode()),
    "a.csv.bz2": bz2.compress(THREAD.encode()),
    "a.csv.xz": lzma.compress(THREAD.encode()),
    "a.csv.zst": files.zstd.compress(THREAD.encode()),
    "nested.zip": zipped("inner.tar.gz", tarred("../../threads.csv", THREAD.encode())),
}


@pytest.mark.parametrize("name", SAVED)
def test_gives_what_the_clean_file_gives(name, tmp_path):
    expected = content(save(tmp_path, "clean.csv", THREAD))
    assert (expected[0][0]["likes"], expected[0][1]["created_at"]) == (1200, datetime(2021, 3, 24, 10, 5, tzinfo=UTC))
    assert content(save(tmp_path, name, SAVED[name])) == expected
    assert not (tmp_path.parent.parent / "threads.csv").exists()


@pytest.mark.parametrize(
    ("data", "message", "options", "field", "value"),
    [
        (
            "id,text,date\n1,a,03/04/2021\n",
            "--date-order",
            {"date_order": "mdy"},
            "created_at",
            datetime(2021, 3, 4, tzinfo=UTC),
        ),
        ("id,text\n1,café\n".encode("cp1252"), "--encoding", {"encoding": "cp1252"}, "text", "café"),
        ("id,text,answers\n1,a,2\n", "--map parent_id", {"map": {"parent_id": "answers"}}, "parent", "2"),
        ("id,parent,words\n1,,a\n", "--map text", {"map": {"text": "words"}}, "text", "a"),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(data, message, options, field, value, tmp_path):
    with pytest.raises(InputError, match=message):
        parsed(path := save(tmp_path, "a.csv", data))
    assert content(path, **options)[0][0][field] == value


def test_ids_are_text_and_rounded_ones_are_rejected(tmp_path):
    text = "id,parent_id,text\n007,,a\nNA,007,b\nnull,NA,c\n1e5,null,d\n1.38e+18,007,e\n9,1.38E+18,f\n"
    sink, _, plan = parsed(save(tmp_path, "a.csv", text))
    assert plan.new[2].rows.select("id", "thread").rows() == [("NA", "007"), ("null", "007"), ("1e5", "007")]
    assert sink.rejects.reasons.total() == 2
    assert "line 6: the id was rounded" in sink.rejects.first


def test_small_ids_survive_pandas_and_r(tmp_path):
    for text in ("id,parent_id,text\n1,,a\n2,1.0,b\n", "id,parent_id,text\n1,NA,a\n2,1,b\n"):
        _, posts, comments = parsed(save(tmp_path, "a.csv", text))[2].new
        assert (posts.rows["id"].to_list(), comments.rows["thread"].to_list()) == (["1"], ["1"])


def test_text_keeps_its_line_breaks_and_quotes(tmp_path):
    text = 'id,text\n1,"two\nlines, ""quoted"""\n2,5" tall\n3,"Fake" he said\n'
    assert [row["text"] for row in content(save(tmp_path, "a.csv", text))[0]] == [
        'two\nlines, "quoted"',
        '5" tall',
        '"Fake" he said',
    ]
    with pytest.raises(InputError, match="line 2: a quote opens"):
        parsed(save(tmp_path, "b.csv", 'id,text\n1,"never closed\n2,b\n3,c\n'))


def test_numbers_follow_their_columns_decimal_mark():
    assert cells.numbers(pl.Series(["1.234,5", "0,25", "7"])).to_list() == [1234.5, 0.25, 7]
    assert cells.numbers(pl.Series(["1.234", "1 000", "2.5K", "n/a"]), whole=True).to_list() == [1234, 1000, 2500, None]
    for unclear in (["1,234"], ["1.200", "5"]):
        with pytest.raises(InputError, match="--decimal"):
            cells.numbers(pl.Series(unclear))


def test_limits_refuse(tmp_path, monkeypatch):
    data = THREAD.encode()
    for _ in range(4):
        data = zipped("inner.zip", data)
    with pytest.raises(InputError, match="nested more than 3"):
        parsed(save(tmp_path, "deep.zip", data))
    with pytest.raises(InputError, match="line of more than 64 MB"):
        parsed(save(tmp_path, "long.csv.gz", gzip.compress(b"id,text\n1," + b"x" * 70_000_000, 1)))
    with pytest.raises(InputError, match="not valid JSON"):
        parsed(save(tmp_path, "deep.json", "[" * 100_000 + "]" * 100_000))
    with pytest.raises(InputError, match="cut short"):
        parsed(save(tmp_path, "cut.csv.zst", files.zstd.compress(THREAD.encode())[:-9]))
    bomb = '<!DOCTYPE g [<!ENTITY a "aaaa">]><graphml><graph><node id="&a;"/></graph></graphml>'
    with pytest.raises(InputError, match="entities"):
        parsed(save(tmp_path, "a.graphml", bomb))
    monkeypatch.setattr(files, "FREE_EXPANSION", 1000)
    with pytest.raises(InputError, match="expands to over"):
        parsed(save(tmp_path, "bomb.zip", zipped("a.csv", "\n" * 5_000_000)))
