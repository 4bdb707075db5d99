"""What needs no labels: the analyses, claims, the brief, and people's corrections of them."""

from pathlib import Path

from fauxward.base import Base
from fauxward.commands.arguments import Names, PathLike, as_names
from fauxward.core.results.claims import Analysed, Claim, Claims, Summary
from fauxward.core.results.data import Exported
from fauxward.core.results.scores import Corrected
from fauxward.core.statements import Statement
from fauxward.core.values import Row


class AnalysingCommands(Base):
    def analyse(self, dataset: str) -> Analysed:
        """Run every analysis that needs no labels, and store the review priority, for whatever has changed."""
        from fauxward.workflows import analysing

        return analysing.analyse(self, dataset)

    def is_analysed(self, dataset: str) -> bool:
        """Whether `analyse` has seen the data as it is now."""
        from fauxward.workflows import analysing

        return analysing.is_current(self, dataset)

    def summary(self, dataset: str) -> Summary | None:
        """What `analyse` found, without running it; None if it has not seen the data as it is now."""
        from fauxward.workflows import summary

        return summary.of_dataset(self, dataset) if self.is_analysed(dataset) else None

    def claims(
        self,
        dataset: str,
        *,
        order: str = "priority",
        text: str | None = None,
        target: str | None = None,
        limit: int | None = None,
        offset: int = 0,
        analyse: bool = True,
    ) -> Claims:
        """The claims, the leading ones first. With `analyse`, that runs first if the data has changed."""
        from fauxward.workflows import analysing, claims

        if analyse:
            analysing.update(self, dataset)
        rows = claims.table(self, dataset, order, target)
        rows = claims.with_words(self, dataset, rows, text) if text else rows
        return {
            "dataset": dataset,
            "order": order,
            "total": rows.height,
            "claims": rows.slice(offset, limit).to_dicts(),
        }

    def claim(self, id: str, dataset: str | None = None, *, target: str | None = None) -> Claim:
        """One claim in full. Its id says which dataset it is of."""
        from fauxward.workflows import claims

        return claims.claim(self, dataset or claims.dataset_of(self, id), id, target)

    def rename_claim(self, id: str, name: str, dataset: str) -> Claim:
        """Give a claim a name of your own. An empty one goes back to its most typical wording."""
        from fauxward.workflows import claiming

        return self._edited(claiming.rename(self, dataset, id, name), dataset)

    def merge_claims(self, id: str, others: Names, dataset: str, *, by: str | None = None) -> Claim:
        """Move all posts of the other claims into this one, to which their ids then lead."""
        from fauxward.workflows import claiming

        return self._edited(claiming.merge(self, dataset, id, as_names(others), by), dataset)

    def split_claim(self, id: str, posts: list[str], dataset: str, *, by: str | None = None) -> Claim:
        """Move some of a claim's posts into a new claim, and return that."""
        from fauxward.workflows import claiming

        return self._edited(claiming.split(self, dataset, id, posts, by), dataset)

    def set_side(self, id: str, posts: list[str], dataset: str, *, denies: bool, by: str | None = None) -> Claim:
        """Say that some of a claim's posts deny it, or that they assert it."""
        from fauxward.workflows import claiming

        return self._edited(claiming.take_side(self, dataset, id, posts, by, denies=denies), dataset)

    def _edited(self, id: str, dataset: str) -> Claim:
        from fauxward.workflows import analysing

        analysing.after_edit(self, dataset)
        return self.claim(id, dataset)

    def noteworthy_claims(self, dataset: str, *, hours: float = 48) -> list[tuple[Row, Statement]]:
        """The claims that have grown or been disputed within the data's last hours, or may have been checked."""
        from fauxward.workflows import analysing, claims

        analysing.update(self, dataset)
        return claims.noteworthy(self, dataset, hours)

    def set_stance(self, id: str, stance: str | None, dataset: str, *, by: str | None = None) -> Corrected:
        """Correct a reply's stance, through all later runs. None goes back to the model's."""
        values = {"stance": stance and stance.lower(), "stance_probability": 1.0 if stance else None}
        return self.correct("stance", id, dataset, values, by=by)

    def correct(self, analysis: str, id: str, dataset: str, values: Row, *, by: str | None = None) -> Corrected:
        """Put your own values in the place of an analysis's, through all later runs. None takes one back."""
        from fauxward.workflows import analysing

        return analysing.correct(self, analysis, id, dataset, values, by)

    def brief(
        self, dataset: str, output: PathLike, *, claims: int = 10, real_names: bool = False, with_images: bool = False
    ) -> Exported:
        """Write one HTML page for an editor. Accounts are pseudonymised unless `real_names`; images cannot be."""
        from fauxward.export import brief
        from fauxward.export.selection import Selection

        selection = Selection(self, dataset, real_names=real_names, with_images=with_images)
        return brief.write(selection, Path(output), claims, generated=self.is_generated(dataset))
