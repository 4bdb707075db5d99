"""Coordinated groups, clusters and spreaders, for people."""

from fauxward.cli.printing import cut, fields, line, minute, table
from fauxward.core.results.accounts import Clusters, Coordination, Group, Spreaders
from fauxward.core.statements import duration

NAMED, OCCASIONS = 8, 20


def coordination(result: Coordination) -> None:
    for row in result["groups"]:
        line(f"{row['id']}{' (known)' * row['known']}: {row['evidence']}")
        line(f"  {', '.join(row['users'][:NAMED])}{', ...' * (row['accounts'] > NAMED)}")
    if result["total"]:
        line(f"{len(result['groups']):,} of {result['total']:,} groups. {result['caveat']}")
        line(f"For the evidence: fauxward group {result['groups'][0]['id']}")
    else:
        line("No accounts act together more often than chance explains.")
    for limit in result["limits"]:
        line(limit)


def group(result: Group) -> None:
    about = result["group"]
    line(f"{about['id']} of {result['dataset']}: {about['evidence']}")
    line(result["caveat"])
    if about["known"]:
        line(f"Marked as known by {about['by']}. {about['note'] or ''}")
    occasions = [
        {
            "at (UTC)": minute(row["at"]),
            "accounts": row["accounts"],
            "within": duration(row["seconds"]),
            "kind": row["kind"],
            "what": cut(row["text"] if row["kind"] in ("words", "share") and row["text"] else row["thing"]),
        }
        for row in result["occasions"][:OCCASIONS]
    ]
    fields({f"occasions ({len(occasions):,} of {about['occasions']:,})": occasions})
    fields(
        {
            "claims": [
                {"id": row["claim"], "side": row["side"], "acts": row["acts"], "text": cut(row["text"])}
                for row in result["claims"][:OCCASIONS]
            ]
        }
    )
    fields({"members": result["members"]})


def clusters(result: Clusters) -> None:
    table(
        {
            "cluster": row["cluster"],
            "accounts": row["accounts"],
            "leading accounts": [each["name"] or each["id"] for each in row["leading"]],
            "distinctive words": row["words"],
            "claims": [each["claim"] for each in row["claims"]],
        }
        for row in result["clusters"]
    )
    if result["edges"]:
        line(f"{len(result['clusters']):,} of {result['total']:,} clusters. The graph's edges are {result['edges']}.")
    else:
        line("There are no follows, replies or shares between accounts, and so no clusters.")


def spreaders(result: Spreaders) -> None:
    rows = [
        row | {"account": row["name"] or row["id"], "delay": row["median_delay"] and duration(row["median_delay"])}
        for row in result["spreaders"]
    ]
    counts = "of_concern", "reviewed", "claims", "asserted", "first", "delay", "reach", "taken_back"
    table(rows, ("account", *counts, *(name for name in ("cluster", "group") if any(row[name] for row in rows))))
    if not result["total"]:
        line("No account wrote or shared a post with a label of concern. Label some claims first.")
        return
    line(
        f"{len(rows):,} of {result['total']:,} accounts that spread a claim labelled {' or '.join(result['concern'])}."
    )
    line("Counts are of claims, in this data only. Someone who shares a post may be mocking it.")
