"""Fact-checks, and people's decisions on their matches."""

from typing import Unpack

from fauxward.commands.arguments import Names, Paths, TableOptions, as_paths
from fauxward.commands.reviewing import ReviewingCommands
from fauxward.core.results.fact_checks import Decided, FactChecks, ImportedFactChecks
from fauxward.core.results.pictures import Dropped
from fauxward.core.statements import credited


class FactCheckCommands(ReviewingCommands):
    def import_fact_checks(self, paths: Paths, **options: Unpack[TableOptions]) -> ImportedFactChecks:
        """Load fact-checks for all datasets, and match the stored posts against them."""
        from fauxward.workflows import fact_checks

        return fact_checks.load(self, as_paths(paths), {**options})

    def drop_fact_checks(self, ids: Names = None, *, all: bool = False) -> Dropped:
        """Delete fact-checks, with their matches and what people decided of those. Labels stay."""
        from fauxward.workflows import fact_checks

        return {"dropped": fact_checks.drop(self, [ids] if isinstance(ids, str) else list(ids or ()), everything=all)}

    def fact_checks(
        self,
        dataset: str | None = None,
        *,
        text: str | None = None,
        limit: int | None = None,
        offset: int = 0,
        analyse: bool = True,
    ) -> FactChecks:
        """All fact-checks, or those that may concern a dataset. With `analyse`, its new posts are matched first."""
        from fauxward.workflows import fact_checks, matching

        if dataset is not None:
            self.db.require(dataset)
            if analyse:
                matching.update(self, dataset)
        rows = fact_checks.listed(self, dataset, text)
        return {"dataset": dataset, "total": rows.height, "fact_checks": rows.slice(offset, limit).to_dicts()}

    def accept_match(
        self,
        id: str,
        fact_check: str,
        dataset: str,
        *,
        label: str | None = None,
        target: str | None = None,
        new_class: bool = False,
        by: str | None = None,
    ) -> Decided:
        """Confirm that a fact-check concerns a post or a claim. With `label`, also give that your label, with the
        fact-check as its evidence."""
        from fauxward.workflows import matching

        of, id, check = matching.pair(self, dataset, id, fact_check)
        given = None
        if label:
            note = credited(check | {"checked_claim": check["claim"], "url": None})
            given = self.label(
                id, label, dataset, target=target, of=of, by=by, note=note, evidence=check["url"], new_class=new_class
            )
        return {**self._decide(id, fact_check, dataset, by, accepted=True), "label": given}

    def reject_match(self, id: str, fact_check: str, dataset: str, *, by: str | None = None) -> Decided:
        """Say that a fact-check does not concern a post, or any post of a claim. No later run matches them again."""
        return self._decide(id, fact_check, dataset, by, accepted=False)

    def undo_match(self, id: str, fact_check: str, dataset: str, *, by: str | None = None) -> Decided:
        """Take back accepting or rejecting it. A label that was given with it stays until it is undone."""
        return self._decide(id, fact_check, dataset, by, accepted=None)

    def _decide(self, id: str, fact_check: str, dataset: str, by: str | None, *, accepted: bool | None) -> Decided:
        from fauxward.workflows import analysing, matching

        result = matching.decide(self, dataset, id, fact_check, by, accepted=accepted)
        analysing.after_edit(self, dataset)
        return result
