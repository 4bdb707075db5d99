"""Who pushes it: coordinated groups, clusters and spreaders."""

from fauxward.base import Base
from fauxward.core.results.accounts import Clusters, Coordination, Group, Spreaders
from fauxward.core.statements import WORDING


class AccountCommands(Base):
    def coordination(
        self, dataset: str, *, limit: int | None = None, offset: int = 0, analyse: bool = True
    ) -> Coordination:
        """The accounts that act together more often than chance explains. With `analyse`, they are first looked for."""
        from fauxward.workflows import coordinating, groups, picturing

        self.db.require(dataset)
        if analyse:
            picturing.update(self)
            coordinating.update(self, dataset)
        rows = groups.tables(self, dataset)["groups"]
        return {
            "dataset": dataset,
            "total": rows.height,
            "groups": groups.listed(rows.slice(offset, limit)),
            "caveat": WORDING["no_intent"],
            "limits": groups.limits(self, dataset),
        }

    def group(self, id: str, dataset: str | None = None) -> Group:
        """One coordinated group with its evidence. Its id says which dataset it is of."""
        from fauxward.workflows import coordinating, groups

        return groups.group(self, dataset or coordinating.dataset_of(self, id), id)

    def mark_group(
        self, id: str, dataset: str | None = None, *, known: bool = True, note: str | None = None, by: str | None = None
    ) -> Group:
        """Mark a group as known, so that it raises no priority and no alert; or take that back."""
        from fauxward.workflows import analysing, coordinating

        dataset = dataset or coordinating.dataset_of(self, id)
        coordinating.mark(self, dataset, id, note, by, known=known)
        analysing.after_edit(self, dataset)
        return self.group(id, dataset)

    def clusters(self, dataset: str, *, limit: int | None = None, offset: int = 0, analyse: bool = True) -> Clusters:
        """The clusters of accounts, the largest first. With `analyse`, they are found anew if the data has changed."""
        from fauxward.workflows import clustering, clusters

        self.db.require(dataset)
        if analyse:
            clustering.update(self, dataset, tolerance=0)
        rows = clusters.table(self, dataset)
        return {
            "dataset": dataset,
            "edges": clusters.edges(self, dataset),
            "total": rows.height,
            "clusters": rows.slice(offset, limit).to_dicts(),
        }

    def spreaders(
        self,
        dataset: str,
        *,
        target: str | None = None,
        limit: int | None = None,
        offset: int = 0,
        analyse: bool = True,
    ) -> Spreaders:
        """The accounts that asserted or shared claims of concern. With `analyse`, new posts first get their claims."""
        from fauxward.workflows import claiming, labelling, spreading

        self.db.require(dataset)
        if analyse:
            claiming.update(self, dataset)
        target = labelling.target_of(self, dataset, "post", target)
        rows = spreading.table(self, dataset, target)
        return {
            "dataset": dataset,
            "target": target,
            "concern": spreading.concern_of(self, dataset, target),
            "total": rows.height,
            "spreaders": [row | {"text": spreading.sentence(row)} for row in rows.slice(offset, limit).to_dicts()],
        }
