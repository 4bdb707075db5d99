"""Fact-checks, from every kind of file."""

import gzip
import json
import random
import shutil
from contextlib import suppress
from datetime import UTC, datetime

import polars as pl
import pytest
from helpers import CASES, SHARED, THREAD
from hypothesis import given
from hypothesis import strategies as st
from writers import image_file, write_files

from fauxward import InputError
from fauxward.ingest.factchecks import FACT_CHECK, NO_FACT_CHECK, read_fact_checks

SAMPLES = CASES / "fact-checks"
NAMES = ["table.csv", "google.json", "feed.json", "page.html"]
DAY = datetime(2021, 3, 24, tzinfo=UTC)


@pytest.fixture
def read(tmp_path):
    return lambda content, name="checks", **options: read_fact_checks(
        [write_files(tmp_path, {name: content}) / name], **options
    )


def review(claim="A claim", **more):
    return {"@type": "ClaimReview", "claimReviewed": claim, "url": "https://www.checks.example/1"} | more


@pytest.mark.parametrize("name", NAMES)
def test_every_format_gives_the_same_fact_checks(name):
    rows, left_out = read_fact_checks([SAMPLES / name])
    assert (rows.schema, left_out) == (FACT_CHECK, {})
    assert rows.drop("claim", "url").rows() == [
        ("fcf57567e4e12010", "That shark is a montage", "Altered photo", "Harbour Checks", DAY),
        ("fc1742d0863e03d0", "That shark is a montage", "Mostly false", "Harbour Checks", DAY),
    ]
    assert rows.row(1)[1::4] == ("The café on the bridge has closed for good.", "https://checks.example/shark")


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_a_folder_or_archive_may_hold_other_files(packing, tmp_path):
    others = {"posts.csv": THREAD, "page_files/logo.png": image_file(), "page_files/code.js": b"\xff"}
    folder = write_files(shutil.copytree(SAMPLES, tmp_path / "saved"), others)
    rows, left_out = read_fact_checks(
        [tmp_path / shutil.make_archive(str(folder), packing, folder) if packing else folder]
    )
    assert (rows.height, left_out) == (2, {"a copy of another": 6, NO_FACT_CHECK: 1})


words = st.text("ab é漢😀,;\"'&=@", max_size=9).map(lambda text: " ".join(f"x{text}x".split()).replace("&", "& "))


@given(checks=st.lists(st.tuples(words, words, st.dates(DAY.date(), DAY.date().replace(2030))), min_size=1, max_size=4))
def test_random_fact_checks_come_back_the_same(checks, read):
    rows = [
        {
            "claim": " ".join(claim.split()),
            "verdict": " ".join(verdict.split()),
            "url": f"https://a.example/{n}",
            "date": str(day),
        }
        for n, (claim, verdict, day) in enumerate(checks)
    ]
    marked = [
        review(r["claim"], url=r["url"], datePublished=r["date"], reviewRating={"alternateName": r["verdict"]})
        for r in rows
    ]
    found = [
        {"text": r["claim"], "claimReview": [{"url": r["url"], "reviewDate": r["date"], "textualRating": r["verdict"]}]}
        for r in rows
    ]
    expected = read(pl.DataFrame(rows).write_csv())
    assert expected[0].select("claim", "verdict", "url", pl.col("date").dt.strftime("%F")).to_dicts() == rows
    for content in (
        pl.DataFrame(rows).write_csv(separator=";"),
        json.dumps(rows),
        json.dumps(marked, indent=1),
        gzip.compress("\n".join(map(json.dumps, marked)).encode()),
        "\n".join(f'<script type="application/ld+json">{json.dumps(each)}</script>' for each in marked),
        json.dumps({"claims": found}),
    ):
        assert read(content)[0].equals(expected[0])


@pytest.mark.parametrize("name", NAMES)
def test_damaged_files_give_only_our_own_errors(name, read):
    draw, clean, survived = random.Random(name), (SAMPLES / name).read_text("utf-8"), 0
    values = ["null", "[]", "{}", "1e99", "true", '""', '{"@id": [1]}', '[["a"]]', '"\\ud83d"']
    keys = [at for at in range(len(clean)) if clean.startswith('": ', at)]
    for _ in range(60):
        if keys and draw.random() < 0.7:
            at = draw.choice(keys)
            text = f'{clean[:at]}": {draw.choice(values)}, "was{clean[at:]}'
        else:
            at = draw.randrange(len(clean))
            text = clean[:at] + draw.choice(['"', ",", "\n", "\0", "<![", "<!x"]) + clean[at + draw.randrange(12) :]
        with suppress(InputError):
            survived += read(text)[0].schema == FACT_CHECK
    assert survived


def test_each_review_of_a_claim_is_a_fact_check(read):
    reviews = [{"url": "https://www.One.example/a", "textualRating": "Faux"}, {"url": "javascript:alert(1)"}]
    rows, _ = read(json.dumps({"claims": [{"text": "A claim", "claimReview": reviews}]}))
    assert rows.select("verdict", "publisher", "url").rows() == [
        ("Faux", "one.example", reviews[0]["url"]),
        (None,) * 3,
    ]


def test_what_is_left_out_is_counted_and_the_later_copy_wins(read):
    records = [
        review(datePublished="2021-03-24", reviewRating={"alternateName": "False"}),
        review(datePublished="2020-01-01", reviewRating={"alternateName": "Unproven"}, name="A title"),
        review("Another", datePublished="03/04/2021", reviewRating={"ratingValue": "1"}),
        review(" "),
        review("x" * 10_001),
    ]
    rows, left_out = read("\n".join([*map(json.dumps, records), '{"cut']))
    assert rows.select("title", "verdict", "date").rows() == [("A title", "False", DAY), (None, None, None)]
    assert left_out == {
        "a copy of another": 1,
        "no claim": 1,
        "not valid JSON": 1,
        "the claim is longer than 10,000 characters": 1,
    }


def test_in_a_feed_each_date_must_be_certain_by_itself(read, capsys):
    feed = json.dumps([review(day, datePublished=day) for day in ("24/03/2021", "03/24/2021", "04.03.2021")])
    assert read(feed)[0]["date"].to_list() == [DAY, DAY, None]
    assert "1, such as '04.03.2021'" in capsys.readouterr().err
    assert read(feed, date_order="dmy")[0]["date"][2] == DAY.replace(day=4)


def test_odd_markup_around_a_review(read):
    assert read(f'<![odd]><script type="application/ld+json">{json.dumps(review())}</script>')[0].height == 1
    with pytest.raises(InputError, match="not valid JSON"):
        read(f"// saved today\n{json.dumps(review(), indent=1)}", "checks.json")


def test_a_table_keeps_its_own_ids_and_words(read, tmp_path):
    rows, left_out = read(
        "Our checks\n\nID;Statement;Ruling;Review date;Link\n007;One;Pants on Fire!;24.03.2021;www.a.example/1\n"
        "007;Two;FALSE;;\n1.38E+18;Three;FALSE;;\n;Four;None;2021;\n"
    )
    assert rows.select("verdict", "date", "url").rows() == [
        ("Pants on Fire!", DAY, "https://www.a.example/1"),
        ("None", None, None),
    ]
    assert rows["id"][0] == "007" and rows["id"][1].startswith("fc") and sorted(left_out.values()) == [1, 1]
    pl.DataFrame({"id": [7], "Claim": ["One"], "Date": [DAY.date()]}).write_excel(tmp_path / "a.xlsx")
    assert read_fact_checks([tmp_path / "a.xlsx"])[0].select("id", "claim", "date").rows() == [("7", "One", DAY)]


def test_options_settle_what_a_file_leaves_open(read):
    table = "claim,date\nCafé,03/04/2021\n".encode("cp1252")
    with pytest.raises(InputError, match="--encoding"):
        read(table)
    with pytest.raises(InputError, match="--date-order"):
        read(table, encoding="cp1252")
    assert read(table, encoding="cp1252", date_order="mdy")[0].select("claim", "date").row(0) == (
        "Café",
        DAY.replace(day=4),
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ("id,claim\n", "it has no rows"),
        ("id,claim\n1,\n", "no claim: 1"),
        (THREAD, "no column is named claim. Its columns: id, parent_id"),
        ("id,parent_id,claim\n1,,c1\n", "a table of posts"),
        ("<html><p>False</p></html>", "no ClaimReview in JSON-LD"),
        ('<script type="application/ld+json">{"claimReviewed": "a "b""}</script>', "not valid JSON: 1"),
        ("{}", "neither a ClaimReview"),
        ('{"@type": "Article"}', "neither a ClaimReview"),
        ('{"error": {"code": 400, "message": "API key not valid."}}', "API key not valid"),
        ('{"claims": [', "not valid JSON"),
        ("[" * 2000 + "]" * 2000, "not valid JSON"),
        (b"%PDF-1.7\n\xe2\xe3", "a PDF"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_without_fact_checks_names_the_cause(content, cause, read):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.skipif(not (SHARED / "checkthat.tar.xz").exists(), reason="needs the public datasets")
def test_checkthat_gives_its_fact_checks_and_not_its_tweets():
    rows, left_out = read_fact_checks([SHARED / "checkthat.tar.xz"])
    assert (rows.height, rows["date"].count(), left_out) == (14_231, 13_942, {NO_FACT_CHECK: 1})
