"""The `info.json` that yt-dlp writes with --write-comments. Comments' times are estimates from "8 months ago"."""

from fauxward.core.values import Json
from fauxward.ingest.format import each, guarded, json_format
from fauxward.ingest.sink import Sink


def _take(video: Json, sink: Sink) -> None:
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
    if comments := list(video.get("comments") or ()):
        sink.items(
            id=each(comments, "id"),
            is_post=False,
            parent=[None if parent == "root" else parent for parent in each(comments, "parent")],
            thread=str(id),
            author=(authors := each(comments, "author_id")),
            text=each(comments, "text"),
            created_at=each(comments, "timestamp"),
            time_estimated=True,
            likes=each(comments, "like_count"),
            likes_seen_at=str(seen_at or ""),
        )
        names = zip(authors, each(comments, "author"), strict=True)
        for account, name in {account: name for account, name in names if type(account) is str}.items():
            sink.profile(account, name=name)


def _is_video(record: Json) -> bool:
    marked = record.keys() & {"extractor", "extractor_key", "webpage_url"}
    return "id" in record and bool(marked or ("title" in record and isinstance(record.get("comments"), list)))


FORMAT = json_format("yt-dlp", _is_video, _take)
