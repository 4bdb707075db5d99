"""Every verdict, reason and caveat: its kind, its figures, the ids that it rests on, and its one wording."""

import math
from collections.abc import Iterable
from string import Formatter
from typing import TYPE_CHECKING, TypedDict

from fauxward.core.values import Row

if TYPE_CHECKING:
    import polars as pl

WORDING = {
    # An evaluation's verdict
    "beats_chance": "{method} beats chance on this split.",
    "beats_all": "{method} beats chance and every other method tried on this split.",
    "at_chance": "{method} does not beat chance here (MCC {mcc:.2f}). Do not rely on its scores.",
    "behind": "{method} does not beat {other} (macro-F1 {own:.3f} against {theirs:.3f}).",
    "level": "{method} does not clearly beat {other} (macro-F1 {own:.3f} against {theirs:.3f}, which could be luck).",
    # Why a model is unreliable
    "failed_test": "it did not beat chance when it was tested",
    "untested": "it had too few labels to be tested",
    # Why a score rests on too little evidence
    "no_comments": "no comments",
    "foreign_comments": "the comments' language is unlike the training data",
    "foreign_post": "the post's language is unlike the training data",
    "no_sharers": "nobody is known to have written or shared it",
    "only_author": "nobody is known to have shared it",
    "isolated_user": "no edges and no attributes",
    "bare_post": "no text, and nothing known of its author",
    "no_text": "the post's text is missing",
    "out_of_depth": "the starter knows breaking news, and these posts do not look like one breaking story",
    "other_graph": "the model was trained on another follower graph",
    # Why scores are stale
    "data_changed": "the data has changed since these scores were made",
    "old_scores": "these scores are {hours:.0f} hours old",
    # The reasons for a review priority
    "signs": "of {accounts} who replied, {signs}",
    "disputes": "{count} dispute it",
    "doubts": "{count} question it",
    "fact_checks": "{count} point to a fact-check",
    "edited": "{count} speak of an edited or old image",
    "picture_known": "its picture is among the known old or debunked images",
    "picture_earlier": "its picture appears much earlier, by {count} days",
    "picture_labelled": "its picture appears on a post already labelled {label}",
    "picture_other_claim": "its picture appears under another claim",
    "coordinated": "a coordinated group of {count} accounts acted on it",
    "checked": "it may have been checked",
    "accepted": "it has been checked, as a person confirmed",
    "denies_claim": "it denies its claim",
    "claim_disputes": "{count} others dispute its claim",
    "rumour_percent": "it reads like an unverified report (starter-rumour {count}%)",
    "false_percent": "the replies to it and to posts like it read like those to false claims (starter-false {count}%)",
    "claim_posts": "its claim has {count} posts",
    "growth": "{count} accounts posted its claim in the data's last six hours",
    "first_hour": "{count} replies in the first hour",
    "reach": "reach {count}",
    "no_signs": "no visible signs",
    # What `analyse` found, and what it could not read
    "found_claims": "Claims of two or more posts: {claims:,}, with {posts:,} posts. Posts like no other: {alone:,}.",
    "no_claims": "No post has a text, so there are no claims.",
    "found_stances": "Replies read: {replies:,}. Taken for denials: {denials:,}; for questions: {questions:,}.",
    "found_pictures": "Pictures: {pictures:,}. Posts whose picture appears much earlier or is a known one: {old:,}; "
    "under another claim: {other:,}.",
    "found_matches": "Claims that may have been checked: {claims:,}. Fact-checks to match against: {fact_checks:,}.",
    "found_groups": "Groups of accounts that act together more often than chance explains: {groups:,}, with "
    "{accounts:,} accounts.",
    "found_clusters": "Clusters of ten or more accounts, by their {edges}: {clusters:,}.",
    "unfetched_images": "Posts whose images have not been fetched, and so were not looked at: {count:,}.",
    "failed_images": "Posts whose images could not be had: {count:,}.",
    "no_fact_checks": "No fact-check has been loaded, so nothing says whether a claim has been checked.",
    "unread_replies": "Replies with no stance, as they are not in English or have only names: {count:,}. Short lists "
    "of words of doubt stand in.",
    "starter_out_of_depth": "Posts for which starter-rumour is out of its depth, and has little say: {count:,}. It "
    "knows breaking news, and they are too few or too varied to look like one breaking story.",
    "starter_false_out_of_depth": "Posts of a breaking story, in which starter-false cannot tell false from true, "
    "and has little say: {count:,}.",
    "starters_silent": "Posts on which the starters have no say, as they or "
    "nearly all others are not in English: {count:,}.",
    "untimed_posts": "Posts with no exact time, which are in no curve or first sighting: {count:,}.",
    # Why a claim is worth an alert
    "claim_growing": "new and growing: {accounts} accounts have posted it since {since} UTC",
    "claim_disputed": "disputed: {accounts} accounts appear to deny it",
    "claim_checked": "one that may have been checked: {says}",
    # A coordinated group
    "group": "{accounts:,} accounts {did} {occasions} {usual:,} of them within {within}. "
    "Chance would do that {chance} datasets like this.",
    "untimed_acts": "Posts, replies and shares with no exact time, which were not tested: {count:,}.",
    "no_intent": "Acting together is not proof of bad intent: newsrooms, fan clubs and automatic feeds do it too.",
    # What a user's score rests on
    "own_acts": "its own posts or shares, and its neighbours",
    "profile": "its profile and its neighbours, and no post or share of its own",
    "neighbours": "its neighbours alone",
    # What a user did
    "record": "of the {claims} that it asserted or shared, {reviewed:,} reviewed and {of_concern:,} of concern",
    "record_first": "{count:,} of those first in this data",
    "record_delay": "typically {delay} after a claim was first seen",
    "record_reach": "its own such posts reached {count:,}",
    "record_taken_back": "{count:,} later taken back",
    "acts": "{act} {posts}, none reviewed",
    "reviewed_acts": "{act} {posts}; {of_concern:,} of the {reviewed:,} reviewed were judged {classes}",
    # Whether a new version of a model is put in use
    "compared": "macro-F1 {new:.3f} against {old:.3f} for the version in use, on {labels} held-out labels",
    "compared_unreliable": "macro-F1 {new:.3f} against {old:.3f} for the version in use, on {labels} held-out labels, "
    "but {why}",
    "incomparable": "it cannot be compared with the version in use, which differs in its {what}",
    "too_few_new": "too few new labels to judge by: {count}, apart from near copies of old ones; about {needed} of "
    "two classes, not marked test, are needed",
    "same_labels": "no label has changed",
}
GOOD_NEWS = ("beats_chance", "beats_all")


class Statement(TypedDict):
    kind: str
    figures: dict[str, str | float]
    ids: list[str]
    text: str


def statement(kind: str, ids: Iterable[str] = (), **figures: str | float) -> Statement:
    return {"kind": kind, "figures": figures, "ids": list(ids), "text": WORDING[kind].format(**figures)}


def duration(seconds: float) -> str:
    """Rounded up, so that "within" it is true."""
    units = (("days", 86_400), ("hours", 3600), ("minutes", 60))
    unit, length = next(((unit, length) for unit, length in units if seconds >= 2 * length), ("seconds", 1))
    return f"{math.ceil(seconds / length):,} {unit}" if seconds > 1 else "a second"


def credited(check: Row) -> str:
    """A fact-check in its publisher's own words, from its `checked_claim`, `verdict`, `publisher`, `date` and `url`."""
    who = ", ".join(filter(None, (check["publisher"], check["date"] and f"{check['date']:%Y-%m-%d}")))
    parts = f"“{check['checked_claim'][:300]}”", check["verdict"] and f"rated “{check['verdict']}”", who and f"({who})"
    return " ".join(filter(None, (*parts, check["url"])))


def stored(text: str, ids: Iterable[str] = ()) -> Statement:
    """The statement that was stored as its words, as a caveat is in Neo4j. Its figures are not recovered."""

    def fits(wording: str) -> bool:
        fixed = [words for words, _, _, _ in Formatter().parse(wording)]
        return text == wording or (len(fixed) > 1 and all(words in text for words in fixed))

    kind = max(
        (kind for kind, wording in WORDING.items() if fits(wording)), key=lambda kind: len(WORDING[kind]), default=""
    )
    return {"kind": kind, "figures": {}, "ids": list(ids), "text": text}


def column(kind: str, **figures: "pl.Expr") -> "pl.Expr":
    """The wording for every row of a table."""
    import polars as pl

    parts = Formatter().parse(WORDING[kind])
    return pl.concat_str(
        each for words, name, _, _ in parts for each in (pl.lit(words), *([figures[name]] if name else []))
    )
