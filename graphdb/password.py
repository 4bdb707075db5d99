"""Change a server's password over Bolt, as a parameter: any characters will do, and no log or command line has it."""

import time
from collections.abc import Sequence

import neo4j
from neo4j import exceptions

from fauxward.core.errors import DatabaseError
from fauxward.graphdb.database import LOST
from fauxward.graphdb.server.process import Address

WAIT_SECONDS = 120  # for a server that listens, and is still starting


def set_password(wanted: Address, earlier: Sequence[str]) -> None:
    """Make the address's password the user's own, if it is not yet, by signing in with one of the `earlier` ones."""
    deadline, candidates = time.monotonic() + WAIT_SECONDS, list(dict.fromkeys([wanted.password, *earlier]))
    while candidates:
        try:
            _change(wanted, candidates[0])
            return
        except exceptions.AuthError:
            del candidates[0]
        except (exceptions.Neo4jError, exceptions.DriverError) as error:
            passing = isinstance(error, LOST) or "RateLimit" in str(getattr(error, "code", ""))
            if not passing or time.monotonic() > deadline:
                raise DatabaseError(f"Could not set the password of Neo4j at {wanted.uri}: {error}") from error
            time.sleep(2)
    raise DatabaseError(
        "Neo4j has another password than NEO4J_PASSWORD, and it is not known here. Run Compose once with the password "
        "that Neo4j has; after that, it can be changed."
    )


def _change(wanted: Address, old: str) -> None:
    with neo4j.GraphDatabase.driver(wanted.uri, auth=(wanted.user, old), telemetry_disabled=True) as driver:
        if old == wanted.password:
            driver.verify_connectivity()
            return
        with driver.session(database="system") as session:
            session.run("ALTER CURRENT USER SET PASSWORD FROM $old TO $new", old=old, new=wanted.password).consume()
