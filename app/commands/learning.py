"""Evaluate, train, score and explain."""

from pathlib import Path
from typing import Unpack, overload

from fauxward.base import Base
from fauxward.commands.arguments import Names, PathLike, RequestOptions, as_names, as_request, as_text
from fauxward.core.classes import CATEGORIES
from fauxward.core.errors import InputError
from fauxward.core.results.evaluation import Comparison, DatasetEvaluation
from fauxward.core.results.models import (
    Challenge,
    Deleted,
    ModelInfo,
    ModelList,
    TaskDescription,
    Trained,
    TrainedModels,
)
from fauxward.core.results.scores import Chosen, Explanation, Scored, ScoredCategories
from fauxward.core.values import Arguments
from fauxward.ml.tasks import TASKS


class LearningCommands(Base):
    def _after_migration(self) -> None:
        from fauxward.workflows import resolver

        resolver.mark_migrated(self)

    def tasks(self) -> list[TaskDescription]:
        """What can be scored and from what, each with its methods, the default first."""
        return [
            {
                "name": task.name,
                "of": task.of,
                "about": task.about,
                "needs": task.needs,
                "methods": list(task.methods),
                "options": list(task.options),
            }
            for task in TASKS.values()
        ]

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
        **request: Unpack[RequestOptions],
    ) -> DatasetEvaluation:
        """Methods side by side on held-out data."""
        from fauxward.output import pages
        from fauxward.workflows import evaluating

        report = evaluating.evaluate(
            self, as_request(task, dataset, request), as_names(method), ablations=ablations, curve=early, ray=ray
        )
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
        **request: Unpack[RequestOptions],
    ) -> Trained | TrainedModels:
        """Save a new version of the model `name`, and return its card.

        A later version is put in use only if it beats the one in use, as for `retrain`, unless `promote` says.
        The target `categories` trains a model `<name>-<category>` for each of MediaEval's nine.
        """
        from fauxward.workflows import training

        def one(name: str, options: RequestOptions) -> Trained:
            return training.train(
                self, as_request(task, dataset, options), name, method, tested=evaluate, promote=promote
            )

        if request.get("target") == "categories":
            return {"models": [one(f"{name}-{category}", request | {"target": category}) for category in CATEGORIES]}
        return one(name, request)

    def retrain(self, name: str, dataset: str | None = None, *, promote: bool = True) -> Challenge:
        """Train again with the newer labels. The result replaces the version in use only if it does better."""
        from fauxward.workflows import training

        return training.retrain(self, name, dataset, promote=promote)

    def compare(self, models: Names, dataset: str | None = None) -> Comparison:
        """Saved models (`name` or `name@version`) on the labels that none of them learnt from."""
        from fauxward.workflows import evaluating

        return evaluating.compare(self, as_names(models), dataset)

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
    ) -> Scored:
        """Write a model's scores to Neo4j. With `changed`, only for what changed since its last run."""
        from fauxward.workflows import scoring

        options: Arguments = {"images_only": images_only, "as_of": as_text(as_of), "changed": changed, "ray": ray}
        known = self.store.names()
        if name not in known and not output and all(f"{name}-{category}" in known for category in CATEGORIES):
            runs = [
                scoring.score(self, f"{name}-{category}", dataset, output=None, **options) for category in CATEGORIES
            ]
            together: ScoredCategories = {**runs[0], "model": name, "runs": runs}
            return together
        return scoring.score(self, name, dataset, output=Path(output) if output else None, **options)

    def use(self, name: str, dataset: str) -> Chosen:
        """Choose the model whose scores the queue, the pages, the exports and Cypher show for its target."""
        from fauxward.workflows import resolver

        return {
            "model": name,
            "dataset": dataset,
            "targets": [run["target"] for run in resolver.choose(self, dataset, name)],
        }

    def explain(self, name: str, id: str, dataset: str, *, as_of: str | int | None = None) -> Explanation:
        """The evidence for one score."""
        from fauxward.workflows import scoring

        return scoring.explain(self, name, [id], dataset, as_text(as_of))[0]

    @overload
    def models(self) -> ModelList: ...

    @overload
    def models(self, name: str, *, promote: bool = False, output: PathLike | None = None) -> ModelInfo: ...

    @overload
    def models(
        self, name: str | None, *, promote: bool = False, delete: bool, output: PathLike | None = None
    ) -> ModelList | ModelInfo | Deleted: ...

    def models(
        self, name: str | None = None, *, promote: bool = False, delete: bool = False, output: PathLike | None = None
    ) -> ModelList | ModelInfo | Deleted:
        """All models, or one model's card. `promote` puts `name@version` in use, and `output` saves its report.

        `delete` takes `name@version`, or with a bare name all versions, together with their scores.
        """
        from fauxward.workflows import versions

        if name is None:
            if promote or delete or output:
                raise InputError("Name the model.")
            own, shipped = (
                [versions.describe(self, each) for each in names]
                for names in (self.store.names(), self.store.starters())
            )
            return {"models": own, "starters": shipped}
        if promote and delete:
            raise InputError("Either promote the model or delete it.")
        if output:
            from fauxward.output import pages

            if not (report := self.store.card(name)["evaluation"]):
                raise InputError(f"The model {name} was trained without an evaluation.")
            pages.write_report(report, Path(output))
        if promote:
            versions.promote(self, name)
        return versions.delete(self, name) if delete else versions.describe(self, name)
