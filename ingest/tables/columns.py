"""The usual names of columns."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

THREADS = {
    "id": "id comment_id tweet_id status_id message_id utterance_id post_id item_id uri",
    "parent_id": "parent_id parent reply_to reply_to_id in_reply_to in_reply_to_id in_reply_to_status_id "
    "parent_comment_id replies_to replied_to in_reply_to_tweet_id to_tweetid",
    "thread_id": "thread_id thread conversation_id link_id root_id root submission_id post_id video_id",
    "author": "author author_id user_id user username user_name screen_name speaker author_name handle "
    "from_name comment_from_name",
    "created_at": "created_at created_utc unix_timestamp timestamp created datetime date_time published_at posted_at "
    "created_time create_time comment_created timestamp_utc date time",
    "edited_at": "edited_at edited_time last_edited updated_at modified_at",
    "title": "title headline",
    "text": "text body content full_text comment message comment_text comment_body tweet tweet_text caption",
    "likes": "likes like_count likes_count score upvotes ups favorite_count favorites favourites endorsement",
    "likes_seen_at": "likes_seen_at seen_at retrieved_at retrieved_on retrieved_utc collected_at",
    "label": "label class verdict",
    "group": "group event topic",
    "story": "story claim",
    "split": "split",
    "community": "community subreddit forum channel",
    "url": "url permalink link",
    "media": "media image_url image_urls media_url media_urls images image photos photo_url img_url image_path "
    "image_file",
    "links": "links urls expanded_urls expanded_url urls_expanded_url unwound_urls unwound_url entities_urls "
    "outlinks external_url external_urls card_link card_url",
    "shared_id": "retweeted_id retweeted_status_id retweet_of",
}
EDGES = {
    "source": "source from id_1 src follower follower_id source_id from_id node_1 user_1 from_node_id source_user",
    "target": "target to id_2 dst followed followee following followee_id followed_id following_id friend_id "
    "target_id to_id node_2 user_2 to_node_id target_user",
    "weight": "weight count",
    "type": "type",
}
# Beside a column for one end of a follow, these stand for the other end.
EITHER_END = "user_id user account_id account username"
USERS = {
    "id": "id user_id user account_id account node_id node username",
    "label": "label class ml_target",
    "split": "split split0",
    "name": "name screen_name handle",
    "created_at": "created_at",
}
SHARES = {
    "user": "user user_id sharer account author",
    "post": "post post_id shared_post tweet_id",
    "created_at": "created_at shared_at timestamp",
}
LABELS = {"id": "id post_id tweet_id status_id", "label": USERS["label"], "split": USERS["split"]}
FACT_CHECKS = {
    "id": "id fact_check_id check_id review_id vclaim_id claim_id",
    "claim": "claim claim_reviewed claim_text vclaim verified_claim statement",
    "title": "title headline review_title article_title claim_review_title",
    "verdict": "verdict textual_rating claim_review_textual_rating review_rating_alternate_name review_rating rating "
    "ruling truth_rating veracity label",
    "publisher": "publisher publisher_name claim_review_publisher_name fact_checker reviewer_name reviewer "
    "organisation organization",
    "url": "review_url fact_check_url fact_check_link claim_review_url url link article_url permalink",
    "date": "review_date fact_check_date claim_review_review_date date date_published published published_at "
    "publication_date published_date created_at",
}
KNOWN_IMAGES = {
    "address": "image file media images files image_file image_path image_url image_name file_name file_path path "
    "photo picture",
    "note": "note notes caption description comment title",
    "date": "date first_seen date_taken taken original_date published created_at",
    "url": "url link source_url fact_check_url source",
    "verdict": "verdict rating label",
}
RESERVED = """id dataset record key node differs label weight likes likes_seen_at images delay is_post mutual
time_estimated source target mirror placeholder revision renamed deleted
edited_at expected_comments outdated fresh""".split()
KINDS = THREADS, EDGES, USERS, SHARES
FIELDS = {name: None for table in KINDS for name in table}


def tidy(name: str) -> str:
    """A header in lower case, with one underscore between its words."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).lower()).strip("_")


def attribute(name: str) -> str:
    """The name under which a user's attribute is stored: its own, unless that has another meaning for us."""
    return f"file_{name}" if name in RESERVED or name.endswith("_before") or name[0].isdigit() else name


def find(header: Sequence[str], usual: Mapping[str, str], named: Mapping[str, str]) -> dict[str, str]:
    """The column that holds each field: the one that the user named, or else the first with a usual name."""
    columns = {name.replace("_", ""): name for name in reversed(header) if name}
    wishes = {field: tidy(name).replace("_", "") for field, name in named.items() if field in usual}
    found = {field: columns.pop(name) for field, name in wishes.items() if name in columns}
    for field, names in usual.items():
        if field not in found and wishes.get(field) != "":
            for name in names.replace("_", "").split():
                if name in columns:
                    found[field] = columns.pop(name)
                    break
    return found


def find_all(header: Sequence[str], names: str) -> list[str]:
    """Every column that has one of these usual names."""
    return [name for name in header if name.replace("_", "") in names.replace("_", "").split()]


def find_edges(header: Sequence[str], named: Mapping[str, str]) -> dict[str, str]:
    """As `find`. With `follower_id`, say, a `user_id` is who is followed. A bare `following` may be a count."""
    found = find(header, EDGES, named)
    for have, lacking in (("source", "target"), ("target", "source")):
        if re.fullmatch("follow(er|ee)|(follow|friend).*id", found.get(have, "")) and lacking not in found:
            return find(header, {**EDGES, lacking: EITHER_END}, named)
    return found


def known(header: Sequence[str], named: Mapping[str, str]) -> int:
    """How many of the columns have a meaning for us."""
    return max(len(find(header, usual, named)) for usual in (*KINDS, FACT_CHECKS, KNOWN_IMAGES))
