"""The one object that runs queries, and the gateway that all our writes pass through."""

import base64
import logging
import re
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import neo4j
from neo4j import exceptions

from fauxward.core import schema
from fauxward.core.errors import ConnectionLostError, DatabaseError, InputError, unknown
from fauxward.core.results.scores import Inputs
from fauxward.core.values import Json
from fauxward.graphdb import migrations
from fauxward.graphdb.cypher import CONSTRAINTS, EACH_NODE, NAMES, nodes_of
from fauxward.graphdb.server.local import LocalNeo4j
from fauxward.graphdb.server.process import Address

logging.getLogger("neo4j").addHandler(logging.NullHandler())
T = TypeVar("T")
RESERVE_MB = 128
SYSTEM_DATABASE = (1).to_bytes(16)
LOST = (exceptions.ServiceUnavailable, exceptions.SessionExpired, exceptions.DatabaseUnavailable)


@dataclass(frozen=True)
class Stamp:
    """Equal stamps mean that a dataset's posts, comments, users and edges are unchanged."""

    store: str
    outside: int | None  # moves with each transaction that the gateway did not make; None if the server will not say
    revision: int

    def as_inputs(self) -> Inputs:
        return {"store": self.store, "outside": self.outside, "revision": self.revision}


@dataclass
class Write:
    """One transaction of the gateway."""

    transaction: neo4j.Transaction
    dataset: str
    revision: int

    def run(self, cypher: str, /, **parameters: Any) -> list[neo4j.Record]:
        return list(self.transaction.run(cypher, {"dataset": self.dataset, "revision": self.revision} | parameters))

    def declare(self, properties: Iterable[str]) -> None:
        """Make names that the schema lacks. Each takes a transaction of its own, which is counted here as ours."""
        known = self.run("CALL db.propertyKeys() YIELD propertyKey RETURN collect(propertyKey)")[0][0]
        if new := sorted(set(properties) - set(known)):
            self.run("UNWIND $names AS name CALL db.createProperty(name) RETURN 0", names=new)
            self.run("MATCH (s:FauxwardStore) SET s.writes = s.writes + $count", count=len(new))

    def renew(self, analysis: str, values: Json) -> None:
        """Record this write as the last of an analysis whose results outlast its runs, and so have one run."""
        self.run(
            "MATCH (:FauxwardDataset {name: $dataset}) MERGE (r:AnalysisRun {dataset: $dataset, analysis: $analysis}) "
            "SET r += $values, r.number = $revision, r.at = datetime()",
            analysis=analysis,
            values=values,
        )

    def stamp(self, posts: list[int] | None = None, *, erased: bool = False) -> None:
        """Record that the dataset's graph changed, and with it the threads of these post nodes.

        `erased` says that subjects may have lost their scores.
        """
        more = ", d.erasures = $revision" if erased else ""
        self.run(f"MATCH (d:FauxwardDataset {{name: $dataset}}) SET d.revision = $revision{more}")
        if posts:
            self.run(f"{EACH_NODE} AND n:Post SET n.revision = $revision", nodes=posts)


class Database:
    def __init__(
        self,
        locate: Callable[[], Address],
        local: LocalNeo4j | None = None,
        after_migration: Callable[[], None] = lambda: None,
    ) -> None:
        """`locate` is called on first use and after a lost connection; it may start a server.

        `local` is that server, if it is ours to look after. `after_migration` does the part of a migration that
        depends on the workspace's files.
        """
        self._local = local
        self._locate = locate
        self._connection: tuple[neo4j.Driver, Address] | None = None
        self._connecting = threading.RLock()  # a migration connects from inside the first connection
        self._after_migration = after_migration
        self._has_schema = False
        self._stamps: dict[str, tuple[str, Stamp]] = {}  # by dataset, with the bookmark that it holds for

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection[0].close()

    def __del__(self) -> None:
        self.close()

    @contextmanager
    def session(self, *, write: bool = False) -> Iterator[neo4j.Session]:
        if write and self._local and shutil.disk_usage(disk := self._local.folder.parent).free < RESERVE_MB * 2**20:
            raise DatabaseError(f"The disk of {disk} has under {RESERVE_MB} MB free. Make room, and run this again.")
        driver, address = self._connect()
        with self._translated(address), _session(driver, address, write=write) as session:
            yield session

    def read(self, cypher: str, /, **parameters: Any) -> list[neo4j.Record]:
        return self._reading(lambda session: list(session.run(cypher, parameters)))

    def _reading(self, work: Callable[[neo4j.Session], T]) -> T:
        if self._connection:  # the server may have been stopped or replaced since our last call
            with suppress(ConnectionLostError), self.session() as session:
                return work(session)
        with self.session() as session:
            return work(session)

    def value(self, cypher: str, /, **parameters: Any) -> Any:
        """The first column of the first row, if any."""
        return next((record[0] for record in self.read(cypher, **parameters)), None)

    @contextmanager
    def write(self, dataset: str = "") -> Iterator[Write]:
        """Open a transaction. Counting it on the store's node also makes our writers take turns."""
        self.ensure_schema()
        with self.session(write=True) as session, session.begin_transaction() as transaction:
            counted = transaction.run("MATCH (s:FauxwardStore) SET s.writes = s.writes + 1 RETURN s.writes").single()
            if counted is None:
                self._has_schema = False
                raise DatabaseError("The database was emptied while this command ran. Run it again.")
            yield Write(transaction, dataset, counted[0])

    def ensure_schema(self) -> None:
        if self._has_schema or self.value("MATCH (s:FauxwardStore) RETURN true"):
            self._has_schema = True
            return
        self._declare_schema()
        with self.session(write=True) as session:
            session.run(
                "MERGE (s:FauxwardStore {name: 'fauxward'}) "
                "ON CREATE SET s.format = $format, s.uid = randomUUID(), s.writes = 0",
                format=schema.FORMAT,
            ).consume()
        self._has_schema = True

    def _declare_schema(self) -> None:
        with self.session(write=True) as session:
            # Managed transactions retry the deadlock of two first commands that race here.
            session.execute_write(lambda tx: [tx.run(statement).consume() for statement in CONSTRAINTS])
            for procedure, names in NAMES.items():
                session.run(f"UNWIND $names AS name CALL db.{procedure}(name) RETURN 0", names=names).consume()

    def migrate(self) -> None:
        """Bring an older store up to date. Its format is raised last, so the next command redoes what a kill cut."""
        found = self.value("MATCH (s:FauxwardStore) RETURN max(s.format)") or schema.FORMAT
        if found > schema.FORMAT:
            raise DatabaseError(
                f"This database has format {found}, newer than the {schema.FORMAT} that this version reads. "
                "Upgrade Fauxward."
            )
        if found == schema.FORMAT:
            return
        self._declare_schema()
        for number in range(found + 1, schema.FORMAT + 1):
            for statement in migrations.STEPS[number]:
                with self.write() as write:
                    write.run(statement)
        self._after_migration()
        with self.write() as write:
            write.run("MATCH (s:FauxwardStore) SET s.format = $format", format=schema.FORMAT)

    def answers(self) -> bool:
        try:
            return bool(self.read("RETURN 0"))
        except ConnectionLostError:
            return False

    def is_empty(self, *, but_for_tombstones: bool = False) -> bool:
        """No nodes, and no indexes that the user made."""
        indexes = (
            "SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' AND NOT name STARTS WITH 'fauxward_' RETURN name"
        )
        ours = "FauxwardStore|FauxwardLibrary" + "|FauxwardErased" * but_for_tombstones
        return not self.value(f"MATCH (n) WHERE NOT n:{ours} RETURN true LIMIT 1") and not self.value(indexes)

    def writes(self) -> int:
        """How many transactions the gateway has made, labels and scores included."""
        return int(self.value("MATCH (s:FauxwardStore) RETURN s.writes") or 0)

    def datasets(self) -> list[str]:
        return [record[0] for record in self.read("MATCH (d:FauxwardDataset) RETURN d.name ORDER BY d.name")]

    def require(self, dataset: str) -> None:
        if dataset not in (known := self.datasets()):
            self.refuse_half_restored()
            raise unknown("dataset", dataset, known)

    def check_new_name(self, dataset: str) -> None:
        """Refuse a new dataset's name if nodes that are not ours already carry it."""
        if dataset in self.datasets():
            return
        for label in (kind.label for kind in schema.NODES if kind.origin == "loaded" and kind.scope == "dataset"):
            if self.value(f"{nodes_of(label)} RETURN true LIMIT 1", dataset=dataset):
                raise InputError(
                    f"The database has {label} nodes with dataset '{dataset}' that Fauxward did not write. "
                    "Choose another name for the dataset."
                )

    def interrupted_restore(self) -> list[str] | None:
        """The datasets that an unfinished restore was writing."""
        names: list[str] | None = self.value("MATCH (s:FauxwardStore) RETURN s.restoring")
        return names

    def refuse_half_restored(self) -> None:
        if self.interrupted_restore() is not None:
            raise DatabaseError(
                "A restore is under way, or was interrupted. Run `fauxward db restore` again to finish it."
            )

    def stamp(self, dataset: str) -> Stamp:
        """Transactions committed, less those that the gateway counted, are the ones made outside it."""
        before = self._bookmark()
        if (known := self._stamps.get(dataset)) and known[0] == before:
            return known[1]
        self.require(dataset)
        store, writes, revision = self.read(
            "MATCH (s:FauxwardStore), (d:FauxwardDataset {name: $dataset}) RETURN s.uid, s.writes, d.revision",
            dataset=dataset,
        )[0]
        if (committed := _transaction_number(before)) is None or before != self._bookmark():
            return Stamp(store, None, revision)
        self._stamps[dataset] = before, (stamp := Stamp(store, committed - writes, revision))
        return stamp

    def _bookmark(self) -> str:
        """It names the database and its last transaction."""
        return self._reading(lambda _: _catch_up(*self._connect()))

    def _connect(self) -> tuple[neo4j.Driver, Address]:
        with self._connecting:
            if self._connection is None:
                address = self._locate()
                with self._translated(address):
                    self._connection = _open(address), address
                self._has_schema = False
                try:
                    self.migrate()
                except BaseException:
                    self.close()
                    raise
            return self._connection

    @contextmanager
    def _translated(self, address: Address) -> Iterator[None]:
        try:
            yield
        except exceptions.AuthError as error:
            self.close()
            raise DatabaseError(
                f"Neo4j at {address.uri} refused the user '{address.user}'. Check NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from error
        except LOST as error:
            self.close()
            raise ConnectionLostError(
                f"Cannot reach Neo4j at {address.uri}: {str(error).splitlines()[0]}. If NEO4J_URI is set, check it "
                "and that the server runs; otherwise run the command again, which starts the workspace's server."
            ) from error
        except exceptions.Neo4jError as error:
            if "Bookmark" in (error.code or ""):  # the database was replaced, and has not what we last saw
                self.close()
                raise ConnectionLostError(f"Neo4j at {address.uri} is behind what it last told. Try again.") from error
            hint = " Check NEO4J_DATABASE." if (error.code or "").endswith("DatabaseNotFound") else ""
            if (error.code or "").startswith("Neo.DatabaseError.Transaction"):
                hint = " If its disk is full, make room, restart Neo4j, and run this again."
                if self._local:
                    # After a failed write to its log Neo4j takes no more, and an orderly stop would garble that log.
                    self._local.stop(kill=True)
                    self.close()
                    raise ConnectionLostError(
                        "Neo4j could not write. If the disk is full, make room. Then run this again."
                    ) from error
            raise DatabaseError(f"Neo4j said: {error.message}{hint}") from error
        except exceptions.DriverError as error:
            raise DatabaseError(f"Cannot use Neo4j at {address.uri}: {error}") from error


def _transaction_number(bookmark: str) -> int | None:
    """Community tells it only inside a bookmark, which packs the id and number of each database that was used."""
    packed = base64.b64decode(bookmark[3:]) if bookmark.startswith("FB:") else b""
    pairs = re.findall(rb"(?s)\xcc\x10(.{16})([\x00-\x7f]|\xc9..|\xca.{4}|\xcb.{8})", packed)
    numbers = [number for database, number in pairs if database != SYSTEM_DATABASE]
    return int.from_bytes(numbers[0][1:] or numbers[0]) if len(numbers) == 1 else None  # after any mark of its size


def _session(driver: neo4j.Driver, address: Address, *, write: bool) -> neo4j.Session:
    """All sessions share their bookmarks, so that on a cluster each sees whatever any earlier one saw or wrote."""
    return driver.session(
        database=address.database,
        default_access_mode=neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS,
        bookmark_manager=driver.execute_query_bookmark_manager,
    )


def _catch_up(driver: neo4j.Driver, address: Address) -> str:
    """Get the latest bookmark from a cluster's leader, so that later reads also see other processes' writes."""
    with _session(driver, address, write=True) as session:
        session.run("RETURN 0").consume()
        return min(session.last_bookmarks().raw_values, default="")


def _open(address: Address) -> neo4j.Driver:
    try:
        driver = neo4j.GraphDatabase.driver(
            address.uri,
            auth=(address.user, address.password),
            connection_timeout=10,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
    except (ValueError, exceptions.ConfigurationError) as error:
        raise DatabaseError(f"NEO4J_URI '{address.uri}' is unusable: {error}. Write it as bolt://HOST:PORT.") from error
    try:
        _catch_up(driver, address)
    except BaseException:
        driver.close()
        raise
    return driver
