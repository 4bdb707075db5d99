"""What the analyses found, for people."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from fauxward.cli import render
from fauxward.cli.printing import cut, fields, line, minute, table
from fauxward.core.results.accounts import carrier
from fauxward.core.results.claims import Analysed, Claim, Claims
from fauxward.core.results.fact_checks import FactChecks, ImportedFactChecks
from fauxward.core.results.pictures import Fetched, Picture, Pictures, Searched, marks
from fauxward.core.results.review import Post
from fauxward.core.statements import credited
from fauxward.core.values import Row

SHORT = 12  # of an image's id
MOST_CAPTIONS, MOST_CLUSTERS = 20, 10


def _claims(rows: Sequence[Mapping[str, Any]]) -> None:
    labelled = ("label",) * any(row["label"] for row in rows)
    shown = (
        {**row, "first seen": minute(row["first_seen"]), "wording": cut(row["name"] or row["wording"])} for row in rows
    )
    table(shown, ("id", "posts", "reach", "denials", "first seen", *labelled, "wording"))


def analysis(result: Analysed) -> None:
    for each in result["found"] + result["limits"]:
        line(each["text"])
    _claims(result["claims"])
    dataset = f"--dataset {shlex.quote(result['dataset'])}"
    commands = [f"claim {row['id']} {dataset}" for row in result["claims"][:1]]
    kinds = {each["kind"] for each in result["found"] + result["limits"]}
    offers = {
        "unfetched_images": "fetch-images",
        "found_pictures": "pictures",
        "found_matches": "fact-checks",
        "found_groups": "coordination",
    }
    commands += [f"{command} {dataset}" for kind, command in offers.items() if kind in kinds]
    commands += [f"claims {dataset}", f"queue {dataset}", f"brief {dataset} --output brief.html", "dashboard"]
    line("These are leads to check, not verdicts. Open next:")
    for command in commands:
        line(f"  fauxward {command}")


def claims(result: Claims) -> None:
    _claims(result["claims"])
    line(f"{len(result['claims']):,} of {result['total']:,} claims, by {result['order']}. Times are in UTC.")
    line("Denials are the accounts that a model takes to deny a claim, often wrongly. `fauxward claim ID` quotes them.")


def claim(result: Claim) -> None:
    about, first = result["claim"], result["first_post"]
    shown = "id name wording label event posts denying_posts accounts comments reach denials questions".split()
    fields({name: about[name] for name in shown})
    if first:
        line(f"first seen in this data: {minute(first['created_at'])} UTC, post {first['id']}")
    if about["first_denial"]:
        line(f"first apparent denial: {minute(about['first_denial'])} UTC")
    curve = result["curve"][::-1][:: 1 + len(result["curve"]) // 6][::-1] if len(result["curve"]) > 1 else []
    fields({"so far": [point | {"at": minute(point["at"])} for point in curve]})
    carriers = [
        {"account": row["author_name"] or row["author"], "posts": row["posts"], "reach": row["reach"]}
        for row in result["carriers"]
    ]
    fields({"carried furthest by": carriers})
    for title, quotes in (("what reads most like a denial", result["denials"]), ("questions", result["questions"])):
        fields({title: [{"id": row["id"], "text": cut(row["text"], 300)} for row in quotes]})
    _pictures(result["pictures"][:5], "posts_here")
    _matches(result["fact_checks"])
    for row in result["groups"]:
        line(f"pushed by {row['id']}{' (known)' * row['known']}: {row['evidence']}")
    way = [
        row | {"first_seen": minute(row["first_seen"]), "carriers": [carrier(each) for each in row["carriers"]]}
        for row in result["clusters"][:MOST_CLUSTERS]
    ]
    fields({f"its way through the clusters, whose edges are {result['edges']}": way})
    posts = [
        {
            "id": row["id"],
            "at": minute(row["created_at"]),
            "side": "denies" if row["denies"] else "asserts",
            "label": row["label"],
            "text": cut(row["text"]),
        }
        for row in result["posts"].iter_rows(named=True)
    ]
    fields({"its posts": posts, "labels": result["labels"]})


def _matches(rows: list[Row]) -> None:
    for row in (row for row in rows if row["likely"]):
        state = f"checked, as {row['accepted_by']} confirmed" if row["accepted_by"] else "may have been checked"
        line(f"{state}: {credited(row)} [{row['fact_check']}]")
    others = [row for row in rows if not row["likely"] and not row["rejected_by"]]
    fields(
        {
            "nearest fact-checks, which probably do not concern it": [
                {"id": row["fact_check"], "claim": cut(row["checked_claim"])} for row in others
            ]
        }
    )


def _pictures(rows: list[Row], *more: str) -> None:
    shown = (
        row
        | {
            "earliest sighting": minute(row["first_seen"]),
            "note": marks(row),
            "earliest caption": cut(row["caption"], 90),
        }
        for row in rows
    )
    table(shown, ("id", *more, "posts", "claims", "earliest sighting", "note", "earliest caption"))


def post(result: Post) -> None:
    render.subject(result)
    for reason in result["reasons"]:
        line(f"reason: {reason['text']}")
        for row in reason["quotes"]:
            where = " ".join(filter(None, (row["dataset"], row["id"], minute(row["created_at"]))))
            line(f"  {cut(row['text'], 200)} [{where}]")
    _pictures([each["picture"] for each in result["images"] if each["picture"]])
    for each in (each for each in result["images"] if not each["image"]):
        line(f"no image from {each['address']}: {each['problem'] or 'it has not been fetched'}")
    _matches(result["fact_checks"])


def fetched(result: Fetched) -> None:
    line(f"{result['had']:,} of {result['addresses']:,} images are here; this run fetched {result['fetched']:,}.")
    fields({"could not be had": {problem: f"{count:,}" for problem, count in result["problems"].items()}})
    if result["to_try"]:
        line(f"Run it again to try {result['to_try']:,} more.")
    if result["fetched"]:
        line(f"Next, to find their pictures: fauxward analyse --dataset {shlex.quote(result['dataset'])}")


def pictures(result: Pictures) -> None:
    _pictures(result["pictures"])
    line(
        f"{len(result['pictures']):,} of {result['total']:,} pictures. Counts are over all datasets, and times in UTC."
    )
    line(
        "An earliest sighting is not an origin."
        if result["total"]
        else "`fauxward fetch-images` gets those on the web."
    )


def picture(result: Picture) -> None:
    about, first = result["picture"], result["earliest"]
    fields({name: about[name] for name in ("id", "kind", "posts", "claims", "datasets")})
    if about["ignored"]:
        line("It is taken for a logo or a blank, and joins no posts.")
    if first:
        where = f"{first['id']} in {first['dataset']}" if first["dataset"] else "the date of a known image"
        line(f"earliest sighting here, which need not be its origin: {minute(first['created_at'])} UTC, {where}")
    fields(
        {
            "as a known image": [
                row | {"image": row["image"][:SHORT], "date": minute(row["date"])} for row in result["known"]
            ]
        }
    )
    captions = [
        {
            "from": minute(row["created_at"]),
            **{name: row[name] for name in ("dataset", "claim", "posts")},
            "text": cut(row["text"]),
        }
        for row in result["captions"][:MOST_CAPTIONS]
    ]
    fields({"captions": captions})
    if more := len(result["captions"]) - len(captions):
        line(f"... and {more:,} more captions; --json gives them.")
    fields({"labels of its posts": result["labels"]})
    fields(
        {
            "replies that call it old or edited": [
                {"id": row["id"], "text": cut(row["text"], 300)} for row in result["replies"]
            ]
        }
    )
    fields(
        {
            "images": [
                {"id": row["image"][:SHORT], "shown": row["shown"], "address": row["address"]}
                for row in result["images"]
            ]
        }
    )
    fields({"to search the web for it, open": result["images"][0]["searches"]})


def searched(result: Searched) -> None:
    same = [row for row in result["pictures"] if row["same"]]
    line("The same photograph:" if same else "No picture here shows the same photograph. It may still be old.")
    _pictures(same)
    if others := [row for row in result["pictures"] if not row["same"]]:
        line("The nearest others:")
        _pictures(others, "likeness")


def imported_fact_checks(result: ImportedFactChecks) -> None:
    counts = " + ".join(f"{result.get(name):,} {name}" for name in ("added", "updated", "unchanged"))
    left_out = sum(result["left_out"].values())
    line(f"{result['read']:,} read = {counts} + {left_out:,} left out. The workspace has {result['total']:,}.")
    fields({"left out": result["left_out"]})
    for note in result["notes"]:
        line(note)
    for dataset, posts in ((name, posts) for name, posts in result["likely"].items() if posts):
        line(
            f"Posts that one of them may have checked: {posts:,}. fauxward fact-checks --dataset {shlex.quote(dataset)}"
        )


def fact_checks(result: FactChecks) -> None:
    rows = [
        row | {"date": row["date"] and f"{row['date']:%Y-%m-%d}", "claim": cut(row["claim"])}
        for row in result["fact_checks"]
    ]
    rows = [row | {"claims": row.get("claims", [])[:3]} for row in rows]
    wanted = "id", "posts", "claims", "verdict", "publisher", "date", "claim"
    table(rows, [name for name in wanted if any(row.get(name) for row in rows)])
    line(f"{len(rows):,} of {result['total']:,} fact-checks{' that may concern its posts' * bool(result['dataset'])}.")
