"""Files to hand to others. Accounts are pseudonymised unless real names are asked for."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fauxward import labelling, pulling, resolver, review, scoring
from fauxward.base import Base
from fauxward.core.classes import CATEGORIES, SPREADERS, STANCES
from fauxward.core.errors import InputError, choose, unknown
from fauxward.core.files import replacing
from fauxward.core.tables import Threads
from fauxward.graphdb import labels
from fauxward.graphdb.tombstones import Tombstones
from fauxward.pseudonyms import Pseudonyms
from fauxward.tablefiles import KINDS, write_table

c = pl.col
RUN_FILE = re.compile(r"ME(20|22)FND_.+_(\d)\d\d\.txt", re.IGNORECASE)
MOST_EDGES = 5_000_000  # Gephi gives up long before


@dataclass
class Export:
    home: Base
    dataset: str
    what: str | None = None
    ids: Sequence[str] = ()
    model: str | None = None
    target: str | None = None
    real_names: bool = False
    images_only: bool = False

    def write(self, path: Path) -> dict[str, Any]:
        kind, exact = path.suffix.lower(), False
        self.home.db.require(self.dataset)
        if self.what:
            choose("thing to export", self.what, self._tables)
        if run := RUN_FILE.fullmatch(path.name):
            count, exact = _write_lines(self._run_file(run[1], run[2]), path), True
        elif kind == ".txt" or self.what == "missing":
            missing, exact = self._missing(), True
            count = _write_lines(missing["id"], path) if kind == ".txt" else missing.height
            if kind != ".txt":
                write_table(missing, path, exact_ids=True)
        elif kind in (".gexf", ".graphml"):
            from fauxward.graphfiles import write_graph

            nodes, edges = self._graph()
            count = write_graph(nodes, edges, path)
        elif kind == ".html":
            from fauxward.casefile import write_case_file

            count = write_case_file(self, path)
        elif kind in KINDS:
            write_table(table := self._tables[self.subject](), path)
            count = table.height
        else:
            raise unknown("kind of export", kind, (*KINDS, ".gexf", ".graphml", ".html", ".txt"))
        return {"output": str(path), "rows": count, "pseudonymised": not (exact or self.real_names)}

    @property
    def subject(self) -> str:
        """What was asked for; else what the named model scored; else posts, if there are any."""
        if self.what:
            return self.what
        for run in resolver.runs(self.home, self.dataset) if self.model or self.target else ():
            named = self.model == resolver.reference(run) or (run["current"] and self.model in (None, run["model"]))
            if named and self.target in (None, run["target"]):
                return f"{run['of']}s"
        return "posts" if pulling.posts(self.home, self.dataset).height else "users"

    @property
    def _tables(self) -> dict[str, Callable[[], pl.DataFrame]]:
        return {
            "posts": self.posts,
            "comments": self.comments,
            "users": self.users,
            "labels": self.labels,
            "missing": self._missing,
        }

    @cached_property
    def pseudonyms(self) -> Pseudonyms:
        return Pseudonyms.of_workspace(self.home, pulling.users(self.home, self.dataset))

    def hide(self, rows: pl.DataFrame, *accounts: str) -> pl.DataFrame:
        return rows if self.real_names else self.pseudonyms.table(rows, accounts)

    def scored(self, of: str) -> pl.DataFrame:
        run, _, rows = review.ranked(self.home, self.dataset, of, self.model, self.target)
        if self.ids:
            labelling.locate(self.home, self.dataset, pl.Series(self.ids), of)
            rows = rows.filter(c.id.is_in(self.ids))
        rows = rows.filter("has_image") if self.images_only and of == "post" else rows
        rows = scoring.spread_out(rows, run["classes"] if run else ()).drop("new", "revision", "flagged", strict=False)
        return rows.with_columns(
            model=pl.lit(f"{run['model']}@{run.get('version', 1)}" if run else None, pl.String),
            unreliable=pl.lit(run and run.get("unreliable"), pl.String),
        )

    def posts(self) -> pl.DataFrame:
        more = pulling.posts(self.home, self.dataset).select("id", "url", "links", "media")
        return self.hide(self.scored("post").join(more, on="id", maintain_order="left"), "author")

    def users(self) -> pl.DataFrame:
        return self.hide(self.scored("user"), "id")

    def _threads(self) -> Threads:
        return pulling.threads(self.home, self.dataset, self.ids or None, images_only=self.images_only)

    def comments(self) -> pl.DataFrame:
        threads = self._threads()
        rows, posts = threads.comments, threads.posts["id"].gather(threads.comments["post"])
        parents = rows["id"].gather(rows["parent"].replace(-1, None)).fill_null(posts)
        shown = rows.select(
            "id", "author", "created_at", "text", "likes", "placeholder", parent_id=parents, thread_id=posts
        )
        return self.hide(shown, "author")

    def labels(self) -> pl.DataFrame:
        rows = labels.entries(self.home.db, self.dataset)
        rows = rows.select(
            "of", "id", "target", "class", "source", "by", "note", "evidence", "at", "in_force", "undone"
        )
        rows = rows.filter(c.id.is_in(self.ids)) if self.ids else rows
        rows = rows.filter(c.target == self.target) if self.target else rows
        return pl.concat([self.hide(rows.filter(c.of == "post")), self.hide(rows.filter(c.of == "user"), "id")])

    def _missing(self) -> pl.DataFrame:
        """What was erased, or deleted on its platform, is not to be fetched again."""
        threads = self._threads()
        absent = pl.concat(
            rows.filter("placeholder").select("id", kind=pl.lit(kind))
            for kind, rows in (("post", threads.posts), ("comment", threads.comments))
        )
        return absent.filter(~c.id.is_in(Tombstones.of(self.home.db, self.dataset).items_among(absent["id"]).implode()))

    def _graph(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The reply trees; or the follower graph, for users and where there are no comments."""
        shown = ("id", "text", "predicted", "concern", "label")
        if self.subject != "users" and (comments := self.comments()).height:
            posts = self.posts().select(*shown, "author", "likes", kind=pl.lit("post"))
            nodes = pl.concat(
                [posts, comments.select("id", "text", "author", "likes", kind=pl.lit("comment"))], how="diagonal"
            )
            return nodes, comments.select(source="id", target="parent_id", kind=pl.lit("replies to"))
        network = pulling.network(self.home, self.dataset, weights=True)
        if len(network.targets) > MOST_EDGES and not self.ids:
            raise InputError(f"The graph has over {MOST_EDGES:,} edges. Name the users to export with --id.")
        ids = network.users["id"]
        everyone = (
            self.scored("user")
            if self.subject == "users"
            else review.ranked(self.home, self.dataset, "user", None, None)[2]
        )
        source = np.repeat(np.arange(len(ids)), np.diff(network.starts))
        inside = ids.is_in(everyone["id"].implode()).to_numpy()
        kept = inside[source] & inside[network.targets]
        edges = pl.DataFrame({"source": ids.gather(source[kept]), "target": ids.gather(network.targets[kept])})
        edges = edges if network.weights is None else edges.with_columns(weight=network.weights[kept])
        nodes = everyone.select("id", "name", "predicted", "concern", "label", kind=pl.lit("user"))
        return self.hide(nodes, "id"), self.hide(edges, "source", "target")

    def _run_file(self, year: str, series: str) -> pl.Series:
        """A MediaEval run, for the subjects that the files marked as test data. 0 is "cannot determine"."""
        of = "user" if (year, series) == ("22", "1") else "post"
        table = (pulling.users if of == "user" else pulling.posts)(self.home, self.dataset).filter(c.split == "test")
        if year == "20":
            codes = {"conspiracy": {"5g": "1", "other": "2", "none": "3"}}
        elif of == "user":
            codes = {"spreader": {name: code for code, name in SPREADERS.items()}}
        else:
            codes = {category: {name: code for code, name in STANCES.items()} for category in CATEGORIES}
            table = table.filter(c.community == "subtask 1" if series == "0" else c.author.is_not_null())
        if table.is_empty():
            raise InputError(f"The dataset {self.dataset} has no test {of}s for this run. Load the task's test files.")
        rows = table.select("id")
        for target, code in codes.items():
            model = self.model and (self.model if len(codes) == 1 else f"{self.model}-{target}")
            if not (run := resolver.resolve(self.home, self.dataset, of, model, target)):
                raise InputError(f"No model has scored the target {target} yet. Train one, and score {self.dataset}.")
            scores = resolver.table(self.home, self.dataset, run)
            rows = rows.join(
                scores.select("id", c.predicted.replace_strict(code, default=None).alias(target)), on="id", how="left"
            )
        return (
            rows.fill_null("0")
            .sort(c.id.str.len_bytes(), "id")
            .select(pl.concat_str(pl.all(), separator=","))
            .to_series()
        )


def _write_lines(lines: pl.Series, path: Path) -> int:
    with replacing(path) as draft:
        draft.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return len(lines)
