"""The public API. The CLI, the jobs and the dashboard are thin skins over it. Heavy imports wait until used."""

import os
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from fauxward.base import Base
from fauxward.core.classes import CATEGORIES
from fauxward.core.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from fauxward.ingest.options import Options
    from fauxward.problems import Request

PathLike: TypeAlias = str | os.PathLike[str]
Result: TypeAlias = dict[str, Any]
Names: TypeAlias = str | Sequence[str] | None


def _names(value: Names) -> list[str]:
    """Several names may come as a list, or separated by commas."""
    parts = [value] if isinstance(value, str) else value or ()
    return [name.strip() for part in parts for name in part.split(",") if name.strip()]


class Workspace(Base):
    """Each command is a method here, which returns what the command prints with `--json`."""

    def _after_migration(self) -> None:
        from fauxward import resolver

        resolver.mark_migrated(self)

    def ingest(
        self,
        paths: PathLike | Sequence[PathLike],
        dataset: str,
        *,
        images_only: bool = False,
        dry_run: bool = False,
        **options: Any,
    ) -> Result:
        """Load files, folders or archives. `options` are the fields of `fauxward.ingest.options.Options`."""
        from fauxward import loading

        listed = [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        return loading.ingest(self, listed, dataset, _options(options), images_only=images_only, dry_run=dry_run)

    def datasets(self) -> list[str]:
        return self.db.datasets() if self.has_store else []

    def columns(self, path: PathLike, **options: Any) -> Result:
        """A table's columns and first rows, and the field that each is taken for. Nothing for other files."""
        from fauxward.ingest.load import peek

        return peek(Path(path).expanduser(), _options(options))

    def is_generated(self, dataset: str) -> bool:
        from fauxward import demo

        return demo.is_generated(self, dataset)

    def stats(self, dataset: str, *, images_only: bool = False) -> Result:
        """What is stored. Placeholders are counted apart."""
        from fauxward.graphdb import stats

        count = stats.count_with_images if images_only else stats.count
        counts = self.cache.get(dataset, f"stats {images_only}", lambda: {"counts": count(self.db, dataset)})["counts"]
        return {"dataset": dataset, **counts, "targets": self.targets(dataset)}

    def evaluate(
        self,
        task: str,
        dataset: str,
        *,
        method: Names = None,
        ablations: bool = False,
        early: bool = False,
        output: PathLike | None = None,
        ray: str | None = None,
        **request: Any,
    ) -> Result:
        """Methods side by side on held-out data. `request` is as for `train`, and may also have `as_of`."""
        from fauxward import learning, pages

        asked = _request(task, dataset, **request)
        report = learning.evaluate(self, asked, _names(method), ablations=ablations, curve=early, ray=ray)
        if output:
            pages.write_report(report, Path(output))
        return report

    def train(
        self,
        task: str,
        dataset: str,
        name: str,
        *,
        method: str | None = None,
        evaluate: bool = True,
        promote: bool | None = None,
        **request: Any,
    ) -> Result:
        """Save a new version of the model `name`, and return its card.

        A later version is put in use only if it beats the one in use, as for `retrain`, unless `promote` says.
        `request` may have target, classes, split, group_by, images_only, seed, encoder, with_post and precision.
        The target `categories` trains a model `<name>-<category>` for each of MediaEval's nine.
        """
        from fauxward import learning

        def one(name: str, **changes: Any) -> Result:
            return learning.train(
                self, _request(task, dataset, **request | changes), name, method, tested=evaluate, promote=promote
            )

        if request.get("target") == "categories":
            return {"models": [one(f"{name}-{category}", target=category) for category in CATEGORIES]}
        return one(name)

    def retrain(self, name: str, dataset: str | None = None, *, promote: bool = True) -> Result:
        """Train again with the newer labels. The result replaces the version in use only if it does better."""
        from fauxward import learning

        return learning.retrain(self, name, dataset, promote=promote)

    def compare(self, models: Names, dataset: str | None = None) -> Result:
        """Saved models (`name` or `name@version`) on the labels that none of them learnt from."""
        from fauxward import learning

        return learning.compare(self, _names(models), dataset)

    def score(
        self,
        name: str,
        dataset: str,
        *,
        output: PathLike | None = None,
        images_only: bool = False,
        as_of: str | int | None = None,
        changed: bool = False,
        ray: str | None = None,
    ) -> Result:
        """Write a model's scores to Neo4j. With `changed`, only for what changed since its last run."""
        from fauxward import scoring

        options: Result = {"images_only": images_only, "as_of": _text(as_of), "changed": changed, "ray": ray}
        known = self.store.names()
        if name not in known and not output and all(f"{name}-{category}" in known for category in CATEGORIES):
            runs = [
                scoring.score(self, f"{name}-{category}", dataset, output=None, **options) for category in CATEGORIES
            ]
            return runs[0] | {"model": name, "runs": runs}
        return scoring.score(self, name, dataset, output=Path(output) if output else None, **options)

    def use(self, name: str, dataset: str) -> Result:
        """Choose the model whose scores the queue, the pages, the exports and Cypher show for its target."""
        from fauxward import resolver

        return {
            "model": name,
            "dataset": dataset,
            "targets": [run["target"] for run in resolver.choose(self, dataset, name)],
        }

    def explain(self, name: str, id: str, dataset: str, *, as_of: str | int | None = None) -> Result:
        """The evidence for one score."""
        from fauxward import scoring

        return scoring.explain(self, name, [id], dataset, _text(as_of))[0]

    def models(
        self, name: str | None = None, *, promote: bool = False, delete: bool = False, output: PathLike | None = None
    ) -> Result:
        """All models, or one model's card. `promote` puts `name@version` in use, and `output` saves its report.

        `delete` takes `name@version`, or with a bare name all versions, together with their scores.
        """
        from fauxward import versions

        if name is None:
            if promote or delete or output:
                raise InputError("Name the model.")
            return {"models": [versions.describe(self, each) for each in self.store.names()]}
        if promote and delete:
            raise InputError("Either promote the model or delete it.")
        if output:
            from fauxward import pages

            if not (report := self.store.card(name)["evaluation"]):
                raise InputError(f"The model {name} was trained without an evaluation.")
            pages.write_report(report, Path(output))
        if promote:
            versions.promote(self, name)
        return versions.delete(self, name) if delete else versions.describe(self, name)

    def query(
        self,
        cypher: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        write: bool = False,
        output: PathLike | None = None,
        timeout: float | None = None,
        limit: int | None = None,
    ) -> Result:
        """Run Cypher, read-only unless `write`."""
        from fauxward.graphdb.query import run_query

        if output:
            from fauxward import tablefiles

            tablefiles.check_table_path(Path(output))
        result = run_query(self.db, cypher, parameters or {}, write=write, timeout=timeout, limit=limit)
        if output:
            tablefiles.write_table(
                tablefiles.from_rows(result["columns"], result["rows"]), Path(output), exact_ids=True
            )
        return result

    def queries(self, name: str | None = None, cypher: str | None = None) -> Result:
        """The saved queries. With a name, save `cypher` under it first, or delete it if there is no text."""
        from fauxward import queries

        if name:
            queries.save(self, name, cypher)
        return {"built_in": queries.BUILT_IN, "own": queries.own(self)}

    def queue(
        self,
        dataset: str,
        *,
        users: bool = False,
        model: str | None = None,
        target: str | None = None,
        order: str | None = None,
        limit: int = 20,
        offset: int = 0,
        since: date | None = None,
        until: date | None = None,
        **filters: Any,
    ) -> Result:
        """What to review next. `filters` may have state, group, text, images_only and copies."""
        from fauxward import review

        chosen = review.Filters(since=since, until=until, **filters)
        return review.queue(self, dataset, "user" if users else "post", model, target, order, chosen, limit, offset)

    def targets(self, dataset: str) -> list[Result]:
        """Each target with its classes' counts and its classes of concern, the one with most labels first."""
        from fauxward import labelling

        return labelling.targets(self, dataset)

    def last_runs(self, dataset: str) -> list[Result]:
        """The last score run of each model's version in use, newest first. The chosen models' are `in_use`."""
        from fauxward import resolver

        return [run for run in resolver.runs(self, dataset) if run["current"]]

    def scores_in_use(self, dataset: str, of: str = "post", target: str | None = None) -> Result | None:
        """The last run of the scores that are shown by default, if there are any."""
        from fauxward import resolver

        return resolver.resolve(self, dataset, of, target=target)

    def groups(self, dataset: str) -> list[str]:
        """The posts' events, communities and stories."""
        posts = self.overview(dataset)
        return [
            name for column in ("event", "community", "story") for name in posts[column].drop_nulls().unique().sort()
        ]

    def overview(self, dataset: str) -> "pl.DataFrame":
        """A row for each post, with its review priority and how complete its thread is."""
        from fauxward import review

        return review.overview(self, dataset)

    def post(self, id: str, dataset: str, *, model: str | None = None, target: str | None = None) -> Result:
        """A post with its comments and sharers (as tables), scores and labels."""
        from fauxward import review

        return review.post(self, dataset, id, model, target)

    def user(self, id: str, dataset: str, *, model: str | None = None, target: str | None = None) -> Result:
        """A user with what they wrote, shared and replied to, their scores and their labels."""
        from fauxward import review

        return review.user(self, dataset, id, model, target)

    def neighbours(self, ids: Sequence[str], dataset: str, *, most: int = 25) -> "pl.DataFrame":
        """Up to `most` follows each way of each of the users."""
        from fauxward.graphdb import people

        return people.neighbours(self.db, dataset, list(ids), most)

    def label(
        self,
        id: str,
        cls: str,
        dataset: str,
        *,
        target: str | None = None,
        of: str | None = None,
        by: str | None = None,
        note: str | None = None,
        evidence: str | None = None,
        new_class: bool = False,
        audit_of: str | None = None,
        model: str | None = None,
    ) -> Result:
        """Add a person's label. Repeating one's own changes nothing.

        If the subject was drawn at random, the label also audits the prediction of the chosen model, or of `model`.
        `audit_of` gives that prediction for a subject that you drew yourself.
        """
        import polars as pl

        from fauxward import audit, labelling, resolver

        of, nodes = labelling.locate(self, dataset, pl.Series([id]), of, target)
        target = labelling.target_of(self, dataset, of, target)
        run = resolver.resolve(self, dataset, of, model, target)
        row: Result = {"id": id, "node": nodes[0], "of": of, "target": target, "class": cls, "by": by}
        row |= {"note": note or None, "evidence": evidence or None}
        if run and (predicted := audit_of or audit.prediction(self, dataset, run, id)):
            row |= {"audit_of": predicted, "audit_model": resolver.reference(run)}
        return labelling.add(self, dataset, row, new_class=new_class)

    def undo(
        self,
        id: str,
        dataset: str,
        *,
        target: str | None = None,
        of: str | None = None,
        by: str | None = None,
        entry: int | None = None,
    ) -> Result:
        """Take back one's latest label of a post or user, or the numbered `entry`. Both stay in the history."""
        from fauxward import labelling

        return labelling.undo(self, dataset, id, of, target, by, entry)

    def import_labels(
        self,
        path: PathLike,
        dataset: str,
        *,
        target: str | None = None,
        of: str | None = None,
        by: str | None = None,
        new_class: bool = False,
        encoding: str = "utf-8",
    ) -> Result:
        """Add people's labels from a table with id and label, and perhaps by, note, evidence and target."""
        from fauxward import importing

        return importing.import_table(self, dataset, Path(path), of, target, by, new_class=new_class, encoding=encoding)

    def labels(self, dataset: str) -> "pl.DataFrame":
        """The labels in force."""
        from fauxward import labelling

        return labelling.current(self, dataset)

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
    ) -> Result:
        """Write the kind of file that `output` names. Accounts are pseudonymised unless `real_names`."""
        from fauxward.exporting import Export

        return Export(self, dataset, what, ids, model, target, real_names, images_only).write(Path(output))

    def forget(self, dataset: str, *, user: str | None = None, post: str | None = None, all: bool = False) -> Result:
        """Erase a user, a post with its thread, or the dataset, and list the models and backups that may hold it."""
        from fauxward import forgetting

        return forgetting.forget(self, dataset, user, post, whole=all)

    def graphs(
        self,
        task: str,
        dataset: str,
        *,
        ids: Sequence[str] | None = None,
        hops: int = 0,
        fan_out: int = 100,
        weights: bool = False,
        **request: Any,
    ) -> Any:
        """PyG data: a list with a graph a post, or for `users` the one graph.

        `ids` narrows it to some posts, or to some users and whoever is within `hops` follows of them.
        `request` may have target, classes, images_only and as_of.
        """
        from fauxward import graphs

        return graphs.graphs(self, _request(task, dataset, **request), ids, hops, fan_out, weights)

    def stores(self, dataset: str, *, target: str | None = None) -> tuple[Any, Any]:
        """PyG's `FeatureStore` and `GraphStore` for the dataset's users."""
        from fauxward import graphs

        return graphs.stores(self, dataset, target)

    def sampler(self, dataset: str, fan_out: Sequence[int] = (10, 5), *, directed: bool = False) -> Any:
        """A sampler for PyG's `NodeLoader`. If `directed`, a user's neighbours are only those they follow."""
        from fauxward import graphs

        return graphs.sampler(self, dataset, fan_out, directed)

    def loader(
        self,
        dataset: str,
        fan_out: Sequence[int] = (10, 5),
        *,
        ids: Sequence[str] | None = None,
        target: str | None = None,
        directed: bool = False,
        **options: Any,
    ) -> Any:
        """A `NodeLoader` that starts from `ids`, or from the users labelled for training. `options` go to it."""
        from fauxward import graphs

        return graphs.loader(self, dataset, ids, target, fan_out, directed, **options)

    def write_scores(
        self,
        name: str,
        dataset: str,
        task: str,
        ids: Sequence[str],
        probabilities: Any,
        classes: Sequence[str],
        *,
        target: str = "label",
    ) -> Result:
        """Store your own model's scores, a row an id and a column a class, for the dashboard and Cypher."""
        from fauxward import scoring

        return scoring.write_scores(self, name, dataset, task, ids, probabilities, classes, target)

    def py2neo(self) -> Any:
        """A connected `py2neo.Graph`, for notebooks that still use it."""
        from fauxward.graphdb.legacy import py2neo_graph

        return py2neo_graph(self.address())

    def jobs_run(self, name: str) -> Result:
        from fauxward.jobs import runner

        return runner.run(self, name)

    def jobs_list(self) -> Result:
        from fauxward.jobs import runner

        return runner.listing(self)

    def jobs_serve(self) -> None:
        """Run the jobs on their schedules, until interrupted."""
        from fauxward.jobs import scheduler

        scheduler.serve(self)

    def db_start(self) -> Result:
        self.db.read("RETURN 0")
        return self.db_status()

    def db_stop(self) -> Result:
        if not self.local:
            raise InputError("NEO4J_URI names a server that is not the workspace's, so Fauxward does not stop it.")
        self.close()
        self.local.stop()
        return self.db_status()

    def db_status(self) -> Result:
        """Starts nothing."""
        if self.local:
            return {
                "running": (pid := self.local.pid()) is not None,
                "pid": pid,
                "own": True,
                "workspace": str(self.path),
            }
        return {"running": self.db.answers(), "pid": None, "own": False, "workspace": str(self.path)}

    def db_credentials(self) -> Result:
        return dict(vars(self.address()))

    def db_backup(self, file: PathLike) -> Result:
        """Save the graph, labels, models, settings and job history in one file."""
        from fauxward import backups

        return backups.backup(self, Path(file))

    def db_restore(self, file: PathLike, *, overwrite: bool = False) -> Result:
        from fauxward import backups

        return backups.restore(self, Path(file), overwrite=overwrite)

    def dashboard(self, port: int | None = None, *, address: str = "127.0.0.1", browser: bool = True) -> None:
        """Serve the dashboard until interrupted."""
        from fauxward.serving import serve

        serve(self, port, address, browser=browser)

    def demo(self, *, dashboard: bool = True, port: int | None = None) -> Result:
        """Generate threads, load them as the dataset `demo`, train two models and score."""
        from fauxward.demo import run_demo

        result = run_demo(self)
        if dashboard:
            self.dashboard(port)
        return result


def _options(given: Result) -> "Options":
    from fauxward.ingest.options import Options

    given = given | {name: _names(given.get(name)) for name in ("concern", "community", "thread")}
    return Options(**{name: value for name, value in given.items() if value is not None})


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _request(
    task: str, dataset: str, *, classes: Names = None, as_of: str | int | None = None, **rest: Any
) -> "Request":
    from fauxward.ml.method import Choices
    from fauxward.problems import Request

    choices = Choices(**{name: rest.pop(name) for name in vars(Choices()) if name in rest})
    return Request(task, dataset, classes=_names(classes), as_of=_text(as_of), choices=choices, **rest)
