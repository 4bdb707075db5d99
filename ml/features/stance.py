"""What a reply does to its post. A tuned encoder reads its words, and a linear model its post and parent too."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import load_file
from scipy.special import log_softmax, softmax

from fauxward.core.classes import STANCES
from fauxward.core.tables import Array, Threads, positions
from fauxward.core.text import tokens
from fauxward.ml import shipped
from fauxward.ml.linalg import batches, unit
from fauxward.ml.pretrained import ENGLISH
from fauxward.ml.state import State
from fauxward.ml.text import cues, english
from fauxward.ml.text.encoders import cleaned
from fauxward.ml.text.transformer import Transformer

c = pl.col
SUPPORT, DENY, QUERY, COMMENT = range(len(STANCES))
CHUNK = 100_000
ECHO = 0.7  # the share of a reply's words that are its post's, from which it only repeats the post
NUDGE = 3.0  # set by hand: how far a plain "it's real" or "exactly" moves the logit of what it implies


def reply_cues(threads: Threads) -> pl.DataFrame:
    """For each reply: the cues in its own words, how many `words` those are, and how far it is its post's `echo`."""
    post, own = threads.comments["post"], cues.own_words(threads.comments["text"])
    of_posts = cues.own_words(threads.posts["text"])
    texts = pl.DataFrame({"reply": threads.comments["text"].fill_null(""), "post": of_posts.gather(post)})
    words = texts.select(tokens(c(name)).list.unique() for name in texts.columns)
    echo = words.select(c.reply.list.set_intersection("post").list.len() / (c.reply.list.len() + 1)).to_series()
    repeated = cues.found(of_posts, cues.OF_REPLIES)[post]
    return cues.found(own, cues.OF_REPLIES).select(
        *(c(name) & ~(repeated[name] & (echo > ECHO)) for name in cues.OF_REPLIES),
        quotes=cues.quotes(threads.comments["text"]),
        words=own.str.count_matches(r"\w+"),
        echo=echo,
    )


def context(threads: Threads, found: pl.DataFrame) -> Array:
    """The linear model's inputs: a reply's cues, its place, and how they meet those of its parent and its post."""
    comments, parent = threads.comments, threads.comments["parent"].to_numpy()
    of_post = cues.found(cues.own_words(threads.posts["text"]), cues.OF_REPLIES)[comments["post"]]
    objects = found.select(cues.OBJECTS).to_series()
    rows = found.with_columns(
        objects=objects,
        deep=parent >= 0,
        depth=comments["depth"].log() / 2,
        parent_objects=objects.to_numpy()[parent] & (parent >= 0),
        post_asks=of_post["asks"],
        by_author=(comments["author"] == threads.posts["author"].gather(comments["post"])).fill_null(False),
    ).cast(pl.Float32)
    rows = rows.with_columns(c.words.log1p() / 2, 2 * c.echo, repeats=(c.echo > ECHO / 2).cast(pl.Float32))
    pairs = [(place, cue) for place in ("parent_objects", "deep") for cue in ("agrees", "disagrees", "objects")]
    pairs += [("deep", "asks"), ("post_asks", "agrees"), ("post_asks", "disagrees"), ("words", "asks")]
    return rows.with_columns((c(a) * c(b)).alias(f"{a} {b}") for a, b in pairs).to_numpy()


def word_logits(head: State, vectors: Array) -> Array:
    """From the tuned encoder's vectors."""
    return np.asarray(unit(vectors.astype(np.float32) - head["centre"]) @ head["words"] + head["words_bias"])


def combine(head: State, threads: Threads, found: pl.DataFrame, of_words: Array) -> Array:
    """The probabilities of the stances, from the two models."""
    of_context = context(threads, found) @ head["context"] + head["context_bias"]
    of_words = of_words + np.outer(np.log(threads.comments["depth"].to_numpy()), head["words_depth"])
    logits = (log_softmax(of_words, axis=1) + log_softmax(of_context, axis=1)) / 2 + head["bias"]
    parent = threads.comments["parent"].to_numpy()
    vouches, agrees, disagrees, objects, thanks, exposes = (
        found.select(c.vouches & ~c.asks & ~cues.OBJECTS, c.agrees, c.disagrees, cues.OBJECTS, c.thanks, c.exposes)
        .to_numpy()
        .T
    )
    logits[vouches, SUPPORT] += NUDGE

    # A reply to a denial takes sides with the post by disagreeing, and against it by agreeing.
    under_denial = (logits.argmax(axis=1) == DENY)[parent] & (parent >= 0)
    logits[under_denial & disagrees, DENY] -= NUDGE
    logits[under_denial & agrees & ~vouches, :QUERY] += [-NUDGE, NUDGE]

    # Under a post that debunks something, calling that thing fake supports the post, and calling it real denies it.
    under_debunk = cues.debunks(threads.posts["text"]).to_numpy()[threads.comments["post"]]
    turned = under_debunk & ((objects & (exposes | thanks) & ~disagrees) | (vouches & disagrees))
    logits[turned, :QUERY] = logits[turned][:, [DENY, SUPPORT]]
    return np.asarray(softmax(logits, axis=1), np.float32)


def say(threads: Threads) -> Array:
    """How much each reply counts. One far down is more likely about another reply, and an account counts once."""
    replies = pl.when(c.author.is_null()).then(1).otherwise(pl.len().over("post", "author"))
    return threads.comments.select(1 / (c.depth * replies)).to_series().to_numpy()


def is_readable(threads: Threads) -> Array:
    """Whether each reply has words, and in English."""
    return np.asarray(english.of_threads(threads)[1] & (cleaned(threads.comments["text"]) != "").to_numpy())


def probabilities(threads: Threads, vector_folder: Path | None) -> Array:
    """A row a reply and a column a stance; NaN for a reply that it cannot read."""
    p, readable = np.full((threads.comments.height, len(STANCES)), np.nan, np.float32), is_readable(threads)
    if not readable.any():
        return p
    head, texts = load_file(shipped.STANCE / "head.safetensors"), cleaned(threads.comments["text"])
    encoder = Transformer(replace(ENGLISH, adapter=str(shipped.STANCE / "adapter.safetensors")), vector_folder)
    distinct = texts.filter(readable).unique(maintain_order=True)
    parts = batches(np.arange(len(distinct)), CHUNK)
    of_words = np.vstack([word_logits(head, encoder.encode(distinct.gather(rows))) for rows in parts])
    p[readable] = combine(head, threads, reply_cues(threads), of_words[positions(texts, distinct)])[readable]
    return p
