"""The two steps that Docker Compose runs once before the services: `check` and `password`.

They fail with one plain line, where a service would be restarted for ever.
"""

import os
import sys
from pathlib import Path

from fauxward.core.access import PASSWORD, SHORTEST
from fauxward.core.errors import FauxwardError, InputError
from fauxward.core.files import write_text
from fauxward.core.settings import secret
from fauxward.graphdb.password import set_password
from fauxward.graphdb.server.process import Address

SHORTEST_FOR_NEO4J = 8
FACTORY_PASSWORD = "neo4j"  # which is good for nothing but being changed


def check() -> None:
    for name, shortest in (("NEO4J_PASSWORD", SHORTEST_FOR_NEO4J), (PASSWORD, SHORTEST)):
        if len(secret(name)) < shortest:
            raise InputError(f"Set {name} to {shortest} characters or more, and run Compose again.")


def password(kept: Path) -> None:
    """Give Neo4j the password of the secret. `kept` has the one in force, for the services and for the next change."""
    wanted = Address(os.environ["NEO4J_URI"], "neo4j", secret("NEO4J_PASSWORD"))
    set_password(wanted, [kept.read_text(encoding="utf-8") if kept.exists() else FACTORY_PASSWORD, FACTORY_PASSWORD])
    write_text(kept, wanted.password)


if __name__ == "__main__":
    try:
        check() if sys.argv[1] == "check" else password(Path(sys.argv[2]))
    except (FauxwardError, OSError) as error:
        sys.exit(f"Error: {error}")
