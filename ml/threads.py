"""The task `comments`: posts with their comment networks."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import Array, Threads, positions
from fauxward.core.trees import climb
from fauxward.ml import language
from fauxward.ml.early import as_of
from fauxward.ml.method import State, Subjects
from fauxward.ml.texts import Texts

c = pl.col


def signed_log(values: Array) -> Array:
    scaled: Array = np.sign(values) * np.log1p(np.abs(values))
    return scaled


class ThreadData(Subjects):
    """`texts` holds the comments' distinct texts, and row `text_of[i]` is that of comment `i`."""

    groups: tuple[str, ...] = ("words", "polarity", "endorsement", "counts", "timing", "graph")

    def __init__(self, threads: Threads, texts: Texts, post_texts: Texts) -> None:
        self.threads, self.comments, self.texts, self.post_texts = threads, threads.comments, texts, post_texts
        self.post, self.parent, self.text_of = (
            self.comments[name].to_numpy(writable=True) for name in ("post", "parent", "text_of")
        )
        self.sizes = np.bincount(self.post, minlength=threads.posts.height)
        super().__init__(threads.posts, self.sizes > 0, "no comments")

    @classmethod
    def of(cls, threads: Threads, cache: Path | None = None) -> "ThreadData":
        threads = threads.select(np.ones(threads.posts.height, bool), ~threads.comments["placeholder"].to_numpy())
        written = threads.comments["text"].fill_null("")
        texts = Texts(written.unique(maintain_order=True), cache)
        comments = threads.comments.with_columns(text_of=positions(written, texts.values))
        return cls(Threads(threads.posts, comments), texts, Texts(threads.posts["text"], cache))

    def at(self, moment: str) -> "ThreadData":
        """The same rows at an earlier moment. A post that did not exist yet has no comments."""
        return ThreadData(as_of(self.threads, moment, keep_posts=True), self.texts, self.post_texts)

    def texts_in(self, rows: Array) -> Array:
        return np.flatnonzero(np.bincount(self.text_of[np.isin(self.post, rows)], minlength=1))

    @property
    def membership(self) -> sparse.csr_array:
        """How often each thread holds each text."""
        ones, shape = np.ones(len(self.post), np.float32), (len(self), len(self.texts))
        ends = self.post.astype(np.int32), self.text_of.astype(np.int32)
        return self.memo("membership", lambda: sparse.csr_array((ones, ends), shape))

    @property
    def documents(self) -> sparse.csr_array:
        """The terms of all of each thread's comments."""
        found = self.memo("documents", lambda: self.membership @ self.texts.terms.matrix)
        return sparse.csr_array(found.shape, dtype=np.float32) if "words" in self.without else found

    @property
    def depth(self) -> Array:
        return self.memo("depth", lambda: climb(self.parent)[1])

    @property
    def places(self) -> Array:
        """Whether each comment answers the post, the log of its depth, and whether the post's author wrote it."""
        own = (self.comments["author"] == self.table["author"].gather(self.post)).fill_null(False).to_numpy()
        places = np.column_stack([self.parent < 0, np.log1p(self.depth), own]).astype(np.float32)
        return places * ("graph" not in self.without)

    def feature(self, group: str) -> Array:
        """One group's columns for every comment; zeros if the group is left out."""
        values = self.memo(group, lambda: self._columns(group))
        return np.zeros_like(values) if group in self.without else np.asarray(values)

    def mean(self, values: Array) -> Array:
        """Each thread's mean of its comments' rows."""
        shares = (1 / self.sizes[self.post]).astype(np.float32)
        starts = np.append(0, np.cumsum(self.sizes))
        return np.asarray(sparse.csr_array((shares, np.arange(len(shares)), starts), (len(self), len(shares))) @ values)

    def _columns(self, group: str) -> Array:
        if group == "endorsement":
            return signed_log(self.comments["likes"].fill_null(0).to_numpy().astype(np.float32))[:, None]
        if group == "timing":  # the log of the minutes since the post, and whether that is known
            minutes = self.threads.ages().to_numpy() / 60
            return np.column_stack([np.log1p(np.nan_to_num(minutes).clip(0)) / 3, ~np.isnan(minutes)]).astype(
                np.float32
            )
        return (self.texts.polarity if group == "polarity" else self.texts.counts).take(self.text_of, axis=0)

    def familiar(self, rows: Array) -> State:
        return language.fit_vocabulary(self.texts.terms, self.membership, rows)

    def typical(self, y: Array, classes: int) -> list[list[str]]:
        held = [self.documents[y == label] for label in range(classes)]
        threads = np.array([np.bincount(each.indices, minlength=each.shape[1]) for each in held])
        sizes, total = np.array([[max(each.nnz, 1)] for each in held]), threads.sum(axis=0)
        surprise = (threads - total * sizes / sizes.sum()) / np.sqrt(total + 10)
        named = [
            [self.texts.terms.names(np.array([column]))[0] for column in np.argsort(-row)[:40] if row[column] > 0]
            for row in surprise
        ]
        return [[word for word in words if "@" not in word][:15] for words in named]

    def caveats(self, featuriser: State, familiar: State) -> pl.Series:
        foreign = language.is_foreign(familiar, self.texts.terms, self.membership)
        reason = pl.when(foreign).then(pl.lit("the comments' language is unlike the training data"))
        return pl.select(pl.coalesce(super().caveats(featuriser, familiar), reason)).to_series()

    def contributors(self, row: int) -> pl.DataFrame:
        return self.comments.filter(c.post == row).select("id", "author", "text")

    def variants(self, row: int, kept: sparse.csr_array) -> "ThreadData":
        start, (copy, member) = np.searchsorted(self.post, row), kept.nonzero()
        above, place = self.parent[start + member], copy.astype(np.int64) * kept.shape[1]
        parent = np.where(above < 0, -1, positions(pl.Series(place + above - start), pl.Series(place + member)))
        comments = self.comments.drop("id", "text")[start + member].with_columns(post=copy, parent=parent)
        posts = self.table[np.full(kept.shape[0], row)]
        return ThreadData(Threads(posts, comments), self.texts, Texts(posts["text"], self.texts.cache))
