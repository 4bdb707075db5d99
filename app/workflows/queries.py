"""The workspace's own saved queries, in `queries.json`."""

import json

from fauxward.base import Base
from fauxward.core.files import write_text


def own(workspace: Base) -> dict[str, str]:
    path = workspace.path / "queries.json"
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def save(workspace: Base, name: str, cypher: str | None) -> None:
    """No text deletes the query."""
    with workspace.lock("queries"):
        kept = {key: text for key, text in (own(workspace) | {name: cypher}).items() if text}
        write_text(workspace.path / "queries.json", json.dumps(kept, indent=1))
