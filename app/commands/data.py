"""Bring data in, count it, ask it questions, send it out and erase it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from fauxward.base import Base
from fauxward.commands.arguments import PathLike, Paths, as_options, as_paths
from fauxward.core.results.data import Columns, Exported, Forgotten, Queries, QueryResult, Receipt, Stats
from fauxward.core.results.labels import Target


class DataCommands(Base):
    def ingest(
        self,
        paths: Paths,
        dataset: str,
        *,
        images_only: bool = False,
        dry_run: bool = False,
        **options: Any,
    ) -> Receipt:
        """Load files, folders or archives. `options` are the fields of `fauxward.ingest.options.Options`."""
        from fauxward.workflows import loading

        return loading.ingest(
            self, as_paths(paths), dataset, as_options(options), images_only=images_only, dry_run=dry_run
        )

    def datasets(self) -> list[str]:
        return self.db.datasets() if self.has_store else []

    def columns(self, path: PathLike, **options: Any) -> Columns:
        """A table's columns and first rows, and the field that each is taken for. Nothing for other files."""
        from fauxward.ingest.load import peek

        return peek(Path(path).expanduser(), as_options(options))

    def inputs(self, dataset: str) -> list[dict[str, str]]:
        """The name, SHA-256 and time of each file or folder that changed the dataset."""
        from fauxward.graphdb.read import datasets

        return datasets.inputs(self.db, dataset)

    def stats(self, dataset: str, *, images_only: bool = False) -> Stats:
        """What is stored. Placeholders are counted apart."""
        from fauxward.graphdb.read import stats

        count = stats.count_with_images if images_only else stats.count
        counts = self.cache.get(dataset, f"stats {images_only}", lambda: {"counts": count(self.db, dataset)})["counts"]
        return cast(Stats, {"dataset": dataset, **counts, "targets": self.targets(dataset)})

    def targets(self, dataset: str) -> list[Target]:
        """Each target with its classes' counts and its classes of concern, the one with most labels first."""
        from fauxward.workflows import labelling

        return labelling.targets(self, dataset)

    def query(
        self,
        cypher: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        write: bool = False,
        output: PathLike | None = None,
        timeout: float | None = None,
        limit: int | None = None,
    ) -> QueryResult:
        """Run Cypher, read-only unless `write`."""
        from fauxward.graphdb.read.query import run_query

        if output:
            from fauxward.output import tablefiles

            tablefiles.check_table_path(Path(output))
        result = run_query(self.db, cypher, parameters or {}, write=write, timeout=timeout, limit=limit)
        if output:
            tablefiles.write_table(
                tablefiles.from_rows(result["columns"], result["rows"]), Path(output), exact_ids=True
            )
        return result

    def queries(self, name: str | None = None, cypher: str | None = None) -> Queries:
        """The saved queries. With a name, save `cypher` under it first, or delete it if there is no text."""
        from fauxward.graphdb.read.saved_queries import BUILT_IN
        from fauxward.workflows import queries

        if name:
            queries.save(self, name, cypher)
        return {"built_in": BUILT_IN, "own": queries.own(self)}

    def export(
        self,
        dataset: str,
        output: PathLike,
        *,
        what: str | None = None,
        ids: Sequence[str] = (),
        model: str | None = None,
        target: str | None = None,
        real_names: bool = False,
        images_only: bool = False,
        with_images: bool = False,
    ) -> Exported:
        """Write the kind of file that `output` names. Accounts are pseudonymised unless `real_names`.

        An image cannot be, so a case file shows its pictures only `with_images`.
        """
        from fauxward.export import kinds
        from fauxward.export.selection import Selection

        selection = Selection(self, dataset, what, ids, model, target, real_names, images_only, with_images)
        return kinds.export(selection, Path(output))

    def forget(self, dataset: str, *, user: str | None = None, post: str | None = None, all: bool = False) -> Forgotten:
        """Erase a user, a post with its thread, or the dataset, and list the models and backups that may hold it."""
        from fauxward.workflows import forgetting

        return forgetting.forget(self, dataset, user, post, whole=all)
