"""The pictures and fact-checks that all datasets share: when each last changed, and the numbering of ids.

Having no dataset, their nodes have `fauxward: true`, so that someone's own with the same label are left alone.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, TypeAlias

from fauxward.graphdb.database import Database, Write

Name: TypeAlias = Literal["pictures", "fact-checks"]


def revision(db: Database, name: Name) -> int:
    """0 if there have never been any."""
    return int(db.value("MATCH (l:FauxwardLibrary {name: $name}) RETURN l.revision", name=name) or 0)


@contextmanager
def editing(db: Database, name: Name) -> Iterator[Write]:
    with db.write() as write:
        write.run("MERGE (l:FauxwardLibrary {name: $name}) SET l.revision = $revision", name=name)
        yield write


def reserve(db: Database, name: Literal["claims", "pictures", "groups"], count: int) -> int:
    """The first of `count` numbers that have never been given out, so that an id names one thing in the workspace."""
    with db.write() as write:
        counted = "MERGE (l:FauxwardLibrary {name: $name}) SET l.made = coalesce(l.made, 0) + $count RETURN l.made"
        return int(write.run(counted, name=name, count=count)[0][0]) - count + 1


def is_empty(db: Database) -> bool:
    return not db.value("MATCH (n:Image|FactCheck {fauxward: true}) RETURN true LIMIT 1")
