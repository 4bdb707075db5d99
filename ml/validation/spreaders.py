"""Users' labels that come from posts: a spreader wrote or shared a post of concern."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import Array
from fauxward.ml.validation.splits import Fold, Split


def spreader_labels(members: sparse.csr_array, of_concern: Array) -> Array:
    """For each user, 1 if any of their posts is `of_concern`, 0 if none is, and -1 if they have no post.

    `members` is [posts, users].
    """
    return np.asarray(np.where(members.sum(axis=0) > 0, members.T @ of_concern.astype(np.int64) > 0, -1))


@dataclass(frozen=True, eq=False, kw_only=True)
class SpreaderSplit(Split):
    """Holds out posts, and with them all that their labels say of any user.

    Those who shared one post have its label in common, and many follow each other. Were only users held out, those left
    would give the answer away, and validation would reward what fails on a new post.

    Args:
        posts, of_posts: the labelled posts, and how they are split.
        members: [posts, users], who wrote or shared each.
    """

    posts: pl.DataFrame
    of_posts: Split
    members: sparse.csr_array
    derives_labels: ClassVar[bool] = True

    @classmethod
    def of(cls, posts: pl.DataFrame, of_posts: Split, spreading: pl.DataFrame, has_evidence: Array) -> Self:
        """`spreading` pairs a `post` and a `user`, as rows. Users without evidence get no label."""
        pairs = spreading.filter(has_evidence[spreading["user"]]).select("post", "user").to_numpy().T
        members = sparse.csr_array((np.ones(pairs.shape[1], bool), pairs), (posts.height, len(has_evidence)))
        return cls("group", "post", posts=posts, of_posts=of_posts, members=members)

    @cached_property
    def first_post(self) -> Array:
        """For each user, the row of their first post, or -1."""
        post, user = self.members.nonzero()
        first = np.full(self.members.shape[1], -1)
        users, at = np.unique(user, return_index=True)
        first[users] = post[at]
        return first

    def user_folds(self, post_folds: list[Fold], of_concern: Array) -> list[Fold]:
        """Each learns the labels that its training posts give, and tests the users whose posts are all held out."""
        folds = []
        for fold in post_folds:
            learnt = fold.train if fold.val is None else np.append(fold.train, fold.val)
            known = spreader_labels(self.members[learnt], of_concern[learnt])
            train = np.flatnonzero(known >= 0)
            if len(test := np.setdiff1d(self.members[fold.test].indices, train)):
                folds.append(Fold(fold.name, train, test, y=known))
        return folds

    def count(self, rows: Array) -> int:
        return len(self._posts_of(rows))

    def validation(
        self, table: pl.DataFrame, y: Array, rows: Array, members: int, seed: int
    ) -> list[tuple[Array, Array]]:
        """As in the test, a user validates only if all of their posts are held out."""
        pairs = []
        if len(posts := self._posts_of(rows)):
            for train, held in self.of_posts.validation(self.posts, self._post_labels(y, rows), posts, members, seed):
                val = np.setdiff1d(np.intersect1d(self.members[held].indices, rows), self.members[train].indices)
                pairs.append((np.setdiff1d(rows, val), val))
        return [(train, val) for train, val in pairs if len(np.unique(y[train])) > 1] or [(rows, rows[:0])]

    def labels(self, y: Array, train: Array) -> Array:
        posts = self._posts_of(train)
        derived = spreader_labels(self.members[posts], self._post_labels(y, train)[posts])
        found = y.copy()
        found[train] = np.where(derived[train] >= 0, derived[train], y[train])
        return found

    def _posts_of(self, rows: Array) -> Array:
        """The posts that these users may learn from: all but the first posts of the other users."""
        has_user = np.diff(self.members[:, rows].indptr) > 0
        return np.setdiff1d(np.flatnonzero(has_user), np.delete(self.first_post, rows))

    def _post_labels(self, y: Array, rows: Array) -> Array:
        """1 for a post with no regular user among `rows`. Reading it off their labels lets no held-out label in."""
        return np.asarray(self.members[:, rows[y[rows] == 0]].sum(axis=1) == 0, np.int64)
