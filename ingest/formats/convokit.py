"""A ConvoKit corpus, of which `utterances.jsonl` holds the threads."""

from fauxward.core.values import Json
from fauxward.ingest.format import dig, json_format
from fauxward.ingest.sink import Sink


def _take(utterance: Json, sink: Sink) -> None:
    sink.item(
        id=utterance["id"],
        parent=utterance.get("reply-to", utterance.get("reply_to")),
        thread=utterance.get("conversation_id", utterance.get("root")),
        author=utterance.get("speaker", utterance.get("user")),
        created_at=utterance.get("timestamp"),
        text=utterance["text"],
        likes=dig(utterance, "meta", "score"),
        likes_seen_at=dig(utterance, "meta", "retrieved_on") if dig(utterance, "meta", "retrieved_on") != -1 else None,
        community=dig(utterance, "meta", "subreddit"),
    )


FORMAT = json_format(
    "convokit", lambda r: r.keys() & {"reply-to", "reply_to"} and isinstance(r.get("meta"), dict) and "text" in r, _take
)
