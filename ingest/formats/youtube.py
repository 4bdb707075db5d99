"""The `info.json` that yt-dlp writes with --write-comments. Comments' times are estimates from "8 months ago"."""

from typing import Any

from fauxward.ingest.format import guarded, json_format
from fauxward.ingest.sink import Sink


def _take(video: dict[str, Any], sink: Sink) -> None:
    if video.get("_type") == "playlist":
        sink.skip("a playlist")
        for entry in video.get("entries") or ():
            guarded(_take, entry, sink)
        return
    id, seen_at = video["id"], video.get("epoch")
    author = video.get("channel_id") or video.get("uploader_id")
    sink.item(
        id=id,
        is_post=True,
        author=author,
        text="\n\n".join(part for part in (video.get("title"), video.get("description")) if part),
        created_at=video.get("timestamp") or video.get("upload_date"),
        time_estimated=not video.get("timestamp"),
        likes=video.get("like_count"),
        likes_seen_at=seen_at,
        url=video.get("webpage_url"),
        media=video.get("thumbnail"),
    )
    sink.profile(author, name=video.get("channel") or video.get("uploader"))

    def take(comment: dict[str, Any], sink: Sink) -> None:
        sink.item(
            id=comment["id"],
            is_post=False,
            parent=id if comment.get("parent") == "root" else comment.get("parent"),
            thread=id,
            author=comment.get("author_id"),
            text=comment.get("text"),
            created_at=comment.get("timestamp"),
            time_estimated=True,
            likes=comment.get("like_count"),
            likes_seen_at=seen_at,
        )
        sink.profile(comment.get("author_id"), name=comment.get("author"))

    for comment in video.get("comments") or ():
        guarded(take, comment, sink)


def _is_video(record: dict[str, Any]) -> bool:
    marked = record.keys() & {"extractor", "extractor_key", "webpage_url"}
    return "id" in record and bool(marked or ("title" in record and isinstance(record.get("comments"), list)))


FORMAT = json_format("yt-dlp", _is_video, _take)
