"""Review and label."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fauxward.base import Base
from fauxward.commands.arguments import PathLike
from fauxward.core.results.labels import ImportedLabels, Labelled, Undone
from fauxward.core.results.review import Post, Queue, User
from fauxward.core.results.scores import ScoreRun
from fauxward.core.values import Row

if TYPE_CHECKING:
    import polars as pl

    from fauxward.core.tables import Array


class ReviewingCommands(Base):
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
    ) -> Queue:
        """What to review next. `filters` may have state, group, text, images_only and copies."""
        from fauxward.workflows import review

        chosen = review.Filters(since=since, until=until, **filters)
        return review.queue(self, dataset, "user" if users else "post", model, target, order, chosen, limit, offset)

    def last_runs(self, dataset: str) -> list[ScoreRun]:
        """The last score run of each model's version in use, newest first. The chosen models' are `in_use`.

        A starter's is left out unless it is in use.
        """
        from fauxward.workflows import resolver

        runs, starters = resolver.runs(self, dataset), self.store.starters()
        return [run for run in runs if run["current"] and (run["in_use"] or run["model"] not in starters)]

    def scores_in_use(self, dataset: str, of: str = "post", target: str | None = None) -> ScoreRun | None:
        """The last run of the scores that are shown by default, if there are any."""
        from fauxward.workflows import resolver

        return resolver.resolve(self, dataset, of, target=target)

    def groups(self, dataset: str) -> list[str]:
        """The posts' events, communities and stories."""
        posts = self.overview(dataset)
        return [
            name for column in ("event", "community", "story") for name in posts[column].drop_nulls().unique().sort()
        ]

    def overview(self, dataset: str) -> "pl.DataFrame":
        """A row for each post, with its review priority and how complete its thread is."""
        from fauxward.workflows import review

        return review.overview(self, dataset)

    def post(self, id: str, dataset: str, *, model: str | None = None, target: str | None = None) -> Post:
        """A post with its comments and sharers (as tables), scores and labels."""
        from fauxward.workflows import details

        return details.post(self, dataset, id, model, target)

    def user(self, id: str, dataset: str, *, model: str | None = None, target: str | None = None) -> User:
        """A user with what they wrote, shared and replied to, their scores and their labels."""
        from fauxward.workflows import details

        return details.user(self, dataset, id, model, target)

    def neighbours(self, ids: Sequence[str], dataset: str, *, most: int = 25) -> "pl.DataFrame":
        """Up to `most` follows each way of each of the users."""
        from fauxward.graphdb.read import people

        return people.neighbours(self.db, dataset, list(ids), most)

    def flagged(
        self, model: str, dataset: str, *, threshold: float | None = None, apart_from: Sequence[str] = ()
    ) -> tuple[ScoreRun, "pl.DataFrame"]:
        """A model's last run, and the posts worth an alert: those that it soundly scores at its threshold or above."""
        from fauxward.workflows import review

        return review.flagged(self, dataset, model, threshold, apart_from)

    def polarity(self, texts: "pl.Series") -> "Array":
        """From -1 to 1, as the models see it."""
        from fauxward.ml.text.polarity import polarity

        return polarity(texts)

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
    ) -> Labelled:
        """Add a person's label to a post, a user or a claim. Repeating one's own changes nothing.

        If the subject was drawn at random, the label also audits the prediction of the chosen model, or of `model`.
        `audit_of` gives that prediction for a subject that you drew yourself.
        """
        import polars as pl

        from fauxward.workflows import audit, labelling, resolver

        of, nodes = labelling.locate(self, dataset, pl.Series([id]), of, target)
        target = labelling.target_of(self, dataset, of, target)
        run = resolver.resolve(self, dataset, of, model, target) if of != "claim" else None
        row: Row = {"id": id, "node": nodes[0], "of": of, "target": target, "class": cls, "by": by}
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
    ) -> Undone:
        """Take back one's latest label of a post or user, or the numbered `entry`. Both stay in the history."""
        from fauxward.workflows import labelling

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
    ) -> ImportedLabels:
        """Add people's labels from a table with id and label, and perhaps by, note, evidence and target."""
        from fauxward.workflows import importing

        return importing.import_table(self, dataset, Path(path), of, target, by, new_class=new_class, encoding=encoding)

    def labels(self, dataset: str) -> "pl.DataFrame":
        """The labels in force."""
        from fauxward.workflows import labelling

        return labelling.current(self, dataset)
