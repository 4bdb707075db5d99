"""The readers, against merely parsing their files. Parts of speed.py."""

import csv
import json
import tarfile
from contextlib import closing
from functools import partial
from pathlib import Path
from runpy import run_path
from xml.etree import ElementTree

import generated
import peers
import polars as pl
from common import DATA, SCRATCH, best, peak_memory, row, timed
from pyarrow import parquet
from python_calamine import CalamineWorkbook

from fauxward.ingest.load import read
from fauxward.ingest.options import Options
from fauxward.ingest.rejects import Rejects
from fauxward.ingest.sink import Sink
from fauxward.output.tablefiles import write_table

WRITERS = run_path(str(Path(__file__).parents[1] / "tests/writers.py"))["WRITERS"]
SAMPLES = """reddit_api/thread_3hahrw.json pushshift/test_comments.json twitter_v1/tweets.jsonl
twarc2_pages/noflat.jsonl twarc2_flat/flat.jsonl bluesky_jetstream/jetstream_v1.jsonl bluesky_thread/getPostThread.json
mastodon/context_bigbone.json twarc_csv/DERIVED_noflat.csv praw_csv/DERIVED_comments_3hahrw.csv""".split()
RESEARCH = "CED_Dataset", "pheme-rnr-dataset", "rumoureval2019", "wico-graph"


def records(path, **options):
    with closing(Rejects(SCRATCH / "rejects")) as rejects:
        return read([path], Sink(Options(**options), rejects))[0]


def dump():
    for comments in (1_000_000, 10_000_000):
        path = generated.reddit_dump(SCRATCH / f"RC_{comments}.zst", comments)
        with peak_memory() as peaks:
            ours, found = timed(records, path, community=["sub7"])
        print(f"Filtering {comments:,} comments: Python's peak {peaks['python']:.2f} GB")
    peer, theirs = timed(peers.filter_dump, path, "sub7")
    assert found.items["id"].to_list() == [f"t1_{each['id']}" for each in theirs]
    row("Filtering a dump of 10 million comments, against zstandard and json", ours, peer, 3)


def parse_archive(path):
    with tarfile.open(path) as archive:
        for member in archive:
            if member.isfile() and "/." not in member.name:
                text = archive.extractfile(member).read().decode(errors="replace")
                if member.name.endswith(".json"):
                    yield json.loads(text)
                else:
                    yield list(csv.DictReader(text.splitlines(), delimiter=" ,"[member.name.endswith(".csv")]))


def parse(path):
    """Every record as Python values, by the usual library."""
    match path.suffix:
        case ".xz":
            return list(parse_archive(path))
        case ".parquet":
            return parquet.read_table(path).to_pylist()
        case ".xlsx":
            return CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
        case ".graphml":
            return list(ElementTree.parse(path).iter())
    with path.open(encoding="utf-8") as file:
        return (
            list(csv.DictReader(file)) if path.suffix == ".csv" else [json.loads(line) for line in file if line.strip()]
        )


def repeated(text, suffix):
    """About 30 MB of it."""
    header, text = text.split("\n", 1) if suffix == ".csv" else ("", text.strip() + "\n")
    copies = (text.replace('"rkey":"', f'"rkey":"{n}') for n in range(1 + 30_000_000 // len(text)))
    (path := SCRATCH / f"sample{suffix}").write_text(f"{header}\n".lstrip() + "".join(copies), encoding="utf-8")
    return path


def samples():
    for name in SAMPLES:
        text = (DATA.parent / "exports" / name).read_text(encoding="utf-8")
        yield (
            name,
            repeated(
                json.dumps(json.loads(text)) if name.endswith("json") and "pushshift" not in name else text,
                Path(name).suffix,
            ),
        )
    # There are no real samples of these, so the tests' writers make them, with no more fields than we read.
    thread = [
        (None, 1, "post"),
        *((n // 2, n % 900, "some words of a reply, as long as most are " * 2) for n in range(8000)),
    ]
    for name, suffix in {"convokit": ".json", "zeeschuimer": ".json", "yt-dlp": ".json", "4cat": ".csv"}.items():
        yield name, repeated(WRITERS[name](thread), suffix)
    table = generated.threads(2000, 100)
    for suffix in (".csv", ".jsonl", ".xlsx", ".parquet"):
        write_table(table, path := SCRATCH / f"sample{suffix}")
        yield f"a plain {suffix} table", path
    edges = pl.DataFrame({"source": range(300_000), "target": range(1, 300_001)})
    edges.write_csv(path := SCRATCH / "sample.csv")
    yield "an edge list", path
    elements = "".join(f'<edge source="{a}" target="{b}"/>' for a, b in edges.iter_rows())
    (path := SCRATCH / "sample.graphml").write_text(f"<graphml><graph>{elements}</graph></graphml>")
    yield "GraphML", path
    yield from ((name, DATA / f"{name}.tar.xz") for name in RESEARCH)


def readers():
    for name, path in samples():
        ours, bare = (best(partial(work, path), 2)[0] for work in (records, parse))
        row(f"Reading {name}, against parsing it", ours, bare, 1 / 3)
