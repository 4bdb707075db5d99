"""The task `comments`: posts with their comment networks."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import Array, Threads, positions
from fauxward.core.trees import climb
from fauxward.ml.data.early import as_of, is_time
from fauxward.ml.data.subjects import Subjects
from fauxward.ml.data.tables import Tables
from fauxward.ml.state import State
from fauxward.ml.text import english, language
from fauxward.ml.text.encoders import cleaned
from fauxward.ml.text.texts import Texts

c = pl.col


class ThreadData(Subjects):
    """`texts` holds the comments' distinct texts, and row `text_of[i]` is that of comment `i`."""

    groups: tuple[str, ...] = ("words", "polarity", "endorsement", "counts", "timing", "graph")

    def __init__(self, threads: Threads, texts: Texts, post_texts: Texts) -> None:
        self.threads, self.comments, self.texts, self.post_texts = threads, threads.comments, texts, post_texts
        self.post, self.parent, self.text_of = (
            self.comments[name].to_numpy(writable=True) for name in ("post", "parent", "text_of")
        )
        self.sizes = np.bincount(self.post, minlength=threads.posts.height)
        self.starts = np.append(0, np.cumsum(self.sizes))  # of each thread's comments
        super().__init__(threads.posts, self.sizes > 0, "no_comments")

    @classmethod
    def of(cls, threads: Threads, vector_folder: Path | None = None) -> "ThreadData":
        threads = threads.select(np.ones(threads.posts.height, bool), ~threads.comments["placeholder"].to_numpy())
        written = threads.comments["text"].fill_null("")
        texts = Texts(written.unique(maintain_order=True), vector_folder)
        comments = threads.comments.with_columns(text_of=positions(written, texts.values))
        return cls(Threads(threads.posts, comments), texts, Texts(threads.posts["text"], vector_folder))

    def at(self, moment: str, *, keep_posts: bool = True) -> "ThreadData":
        """With `keep_posts`, a post that did not exist yet stays, and has no comments."""
        earlier = as_of(self.threads, moment, keep_posts=keep_posts)
        data = (
            ThreadData(earlier, self.texts, self.post_texts)
            if keep_posts
            else self.of(earlier, self.texts.vector_folder)
        )
        data.groups, data.earlier_only = self.groups, keep_posts or not is_time(moment)
        return data

    @property
    def has_words(self) -> Array:
        exists = ~self.table["later"].to_numpy() if "later" in self.table else True
        return np.asarray((cleaned(self.post_texts.values) != "").to_numpy() & exists)

    def texts_in(self, rows: Array) -> Array:
        return np.flatnonzero(np.bincount(self.text_of[np.isin(self.post, rows)], minlength=1))

    @cached_property
    def membership(self) -> sparse.csr_array:
        """How often each thread holds each text."""
        ends = self.post.astype(np.int32), self.text_of.astype(np.int32)
        return sparse.csr_array((np.ones(len(self.post), np.float32), ends), (len(self), len(self.texts)))

    @cached_property
    def documents(self) -> sparse.csr_array:
        """The terms of all of each thread's comments."""
        return self.membership @ self.texts.terms.matrix

    @cached_property
    def depth(self) -> Array:
        return climb(self.parent)[1]

    def mean(self, values: Array) -> Array:
        """Each thread's mean of its comments' rows."""
        shares = (1 / self.sizes[self.post]).astype(np.float32)
        means = sparse.csr_array((shares, np.arange(len(shares)), self.starts), (len(self), len(shares)))
        return np.asarray(means @ values)

    def fit_vocabulary(self, rows: Array) -> State:
        return language.fit_vocabulary(self.texts.terms, self.membership, rows)

    def typical_words(self, y: Array, classes: int) -> list[list[str]]:
        by_class = [self.documents[y == label] for label in range(classes)]
        threads = np.array([np.bincount(each.indices, minlength=each.shape[1]) for each in by_class])
        sizes, total = np.array([[max(each.nnz, 1)] for each in by_class]), threads.sum(axis=0)
        surprise = (threads - total * sizes / sizes.sum()) / np.sqrt(total + 10)
        named = [
            [self.texts.terms.names(np.array([column]))[0] for column in np.argsort(-row)[:40] if row[column] > 0]
            for row in surprise
        ]
        return [[word for word in words if "@" not in word][:15] for words in named]

    def doubts(self, model: State) -> dict[str, Array]:
        if "vocabulary" in model:
            return {"foreign_comments": language.is_foreign(model["vocabulary"], self.texts.terms, self.membership)}
        return {"foreign_post": ~english.of_threads(self.threads)[0]}  # a starter keeps no words

    def contributors(self, row: int) -> pl.DataFrame:
        return self.comments[self.starts[row] : self.starts[row + 1]].select("id", "author", "text")

    def variants(self, row: int, kept: sparse.csr_array, *, alone: bool) -> Iterator[tuple["ThreadData", Array]]:
        if alone:
            yield self._copies(row, kept), np.arange(kept.shape[0])
            return
        for number in range(kept.shape[0]):
            wanted = self.post != row
            wanted[self.starts[row] + kept[[number]].indices] = True
            threads = self.threads.select(np.ones(len(self), bool), wanted)
            yield ThreadData(threads, self.texts, self.post_texts), np.array([row])

    def _copies(self, row: int, kept: sparse.csr_array) -> "ThreadData":
        """A thread for each row of the mask. A comment whose parent is left out answers the post."""
        start, (copy, member) = self.starts[row], kept.nonzero()
        above, offset = self.parent[start + member], copy.astype(np.int64) * kept.shape[1]
        parent = np.where(above < 0, -1, positions(pl.Series(offset + above - start), pl.Series(offset + member)))
        comments = self.comments.drop("id", "links")[start + member].with_columns(post=copy, parent=parent)
        posts = self.table[np.full(kept.shape[0], row)]
        return ThreadData(Threads(posts, comments), self.texts, Texts(posts["text"], self.texts.vector_folder))


def subjects(tables: Tables, ids: Sequence[str] | None) -> ThreadData:
    data = ThreadData.of(tables.threads(ids), tables.vector_folder)
    data.groups += ("post", "other posts") * tables.with_post
    return data
