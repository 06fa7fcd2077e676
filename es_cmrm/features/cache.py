"""What was computed from each picture, kept by its content so that nothing is decoded twice."""

import sqlite3
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from zlib import crc32

from filelock import FileLock

from es_cmrm.errors import EsCmrmError
from es_cmrm.features.media import HASH_LENGTH
from es_cmrm.sources.stores.files import File

FILE_NAME = "features-v1.sqlite"
_WRITES_IN_A_TRANSACTION = 256
_MOST_HASHES_OF_A_SIZE = 64
# Every store's stamps start with the file's size, which is what the cast keeps.
_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS files (
        store TEXT, path TEXT, stamp TEXT, hash TEXT, PRIMARY KEY (store, path)
    ) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS files_by_size ON files (CAST(stamp AS INTEGER), hash);
    CREATE INDEX IF NOT EXISTS files_by_hash ON files (hash);
    CREATE TABLE IF NOT EXISTS turns (
        store TEXT, path TEXT, stamps TEXT, turn INTEGER, PRIMARY KEY (store, path)
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS results (hash TEXT, task TEXT, result BLOB, UNIQUE (hash, task));
    CREATE TABLE IF NOT EXISTS checksums (
        hash TEXT, task TEXT, checksum INTEGER, PRIMARY KEY (hash, task)
    ) WITHOUT ROWID;
"""
_BY_PATH, _BY_HASH = ("files", "turns"), ("results", "checksums")
_NO_FILE_HAS_IT = f"substr(hash, 1, {HASH_LENGTH}) NOT IN (SELECT hash FROM files)"


class Cache:
    """Each file's content hash and sidecar's turn, and each task's result for a content hash."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._files: dict[tuple[str, str], tuple[str, str]] = {}
        self._turns: dict[tuple[str, str], tuple[str, int]] = {}
        self._results: dict[tuple[str, str], bytes] = {}

    def content_hash(self, store: str, file: File) -> str | None:
        """The hash that a file had when it was last read, if it has not changed since."""
        query = "SELECT stamp, hash FROM files WHERE store = ? AND path = ?"
        key = store, file.path
        row = self._files.get(key) or self._database.execute(query, key).fetchone()
        return row[1] if row and file.stamp and row[0] == file.stamp else None

    def hashes_of_size(self, file: File) -> frozenset[str] | None:
        """The contents that a new file may be a copy of, or None if they cannot be listed."""
        query = "SELECT DISTINCT hash FROM files WHERE CAST(stamp AS INTEGER) = CAST(? AS INTEGER)"
        rows = self._database.execute(f"{query} LIMIT ?", (file.stamp, _MOST_HASHES_OF_A_SIZE))
        hashes = frozenset(digest for (digest,) in rows)
        return hashes if file.stamp and len(hashes) < _MOST_HASHES_OF_A_SIZE else None

    def turn(self, store: str, file: File) -> int | None:
        """The turn that a file's sidecars asked for, if neither it nor they have changed since."""
        query = "SELECT stamps, turn FROM turns WHERE store = ? AND path = ?"
        key = store, file.path
        row = self._turns.get(key) or self._database.execute(query, key).fetchone()
        return row[1] if row and row[0] == _stamps(file) else None

    def result(self, content_hash: str, task: str) -> bytes | None:
        """What a task made of some content, unless that has been damaged since."""
        if pending := self._results.get((content_hash, task)):
            return pending
        query = "SELECT CAST(result AS BLOB), checksum FROM results NATURAL LEFT JOIN checksums"
        row = self._database.execute(f"{query} WHERE hash = ? AND task = ?", (content_hash, task))
        result, checksum = row.fetchone() or (None, None)
        is_whole = result and (any(result) if checksum is None else crc32(result) == checksum)
        return result if is_whole else None

    def put_file(self, store: str, file: File, content_hash: str) -> None:
        """Remember a file's hash. One with no stamp is read each time."""
        if file.stamp:
            self._files[store, file.path] = file.stamp, content_hash
            self._flush_if_due()

    def put_turn(self, store: str, file: File, turn: int) -> None:
        """Remember the turn that a file's sidecars ask for."""
        self._turns[store, file.path] = _stamps(file), turn
        self._flush_if_due()

    def put_result(self, content_hash: str, task: str, result: bytes) -> None:
        """Remember a result."""
        self._results[content_hash, task] = result
        self._flush_if_due()

    def _flush_if_due(self) -> None:
        if len(self._files) + len(self._turns) + len(self._results) >= _WRITES_IN_A_TRANSACTION:
            self.flush()

    def flush(self) -> None:
        """Write what is pending in one short transaction, so that other runs barely wait."""
        rows: dict[str, list[tuple[object, ...]]] = {
            "files": [(*key, *values) for key, values in self._files.items()],
            "turns": [(*key, *values) for key, values in self._turns.items()],
            "results": [(*key, result) for key, result in self._results.items()],
            "checksums": [(*key, crc32(result)) for key, result in self._results.items()],
        }
        self._files, self._turns, self._results = {}, {}, {}
        with self._database as database:
            for table in filter(rows.get, rows):
                marks = ", ".join("?" * len(rows[table][0]))
                database.executemany(f"REPLACE INTO {table} VALUES ({marks})", rows[table])

    def stores(self) -> list[str]:
        """The stores that have files here."""
        self.flush()
        return [name for (name,) in self._database.execute("SELECT DISTINCT store FROM files")]

    def rename_store(self, old: str, new: str) -> None:
        """Follow a store that has moved, so that its files are not read again."""
        self.flush()
        with self._database as database:
            for table in _BY_PATH:
                database.execute(
                    f"UPDATE OR REPLACE {table} SET store = ? WHERE store = ?", (new, old)
                )

    def forget(self, store: str, paths: Iterable[str]) -> None:
        """Drop some files, and the results for content that no other file has."""
        self.flush()
        for some in batched(paths, _WRITES_IN_A_TRANSACTION):
            with self._database as database:
                keys, where = [(store, path) for path in some], "WHERE store = ? AND path = ?"
                query = f"SELECT hash FROM files {where}"
                hashes = [row for key in keys for row in database.execute(query, key)]
                for table in _BY_PATH:
                    database.executemany(f"DELETE FROM {table} {where}", keys)
                # The range takes in a hash with any turn after it.
                self._drop_results("hash BETWEEN ?1 AND ?1 || '.'", hashes)

    def clean(self, store: str, keep: Container[str]) -> None:
        """Forget a store's paths but for `keep`, and every result whose content no file has."""
        self.flush()
        query = (
            "SELECT path FROM files WHERE store = ?1 UNION SELECT path FROM turns WHERE store = ?1"
        )
        self.forget(store, [p for (p,) in self._database.execute(query, [store]) if p not in keep])
        query = f"SELECT DISTINCT hash FROM results WHERE {_NO_FILE_HAS_IT}"
        for hashes in batched(self._database.execute(query).fetchall(), _WRITES_IN_A_TRANSACTION):
            with self._database:
                self._drop_results("hash = ?", hashes)
        free, pages = (
            self._database.execute(f"PRAGMA {count}").fetchone()[0]
            for count in ("freelist_count", "page_count")
        )
        if free > pages / 2:  # Otherwise new results soon fill the gaps.
            self._database.execute("VACUUM")

    def forget_tasks(self, prefix: str, keep: Collection[str]) -> None:
        """Drop the results of the tasks whose names start with `prefix`, but for `keep`."""
        self.flush()
        names = [name for (name,) in self._database.execute("SELECT DISTINCT task FROM results")]
        gone = [[name] for name in names if name.startswith(prefix) and name not in keep]
        with self._database as database:
            for table in _BY_HASH:
                database.executemany(f"DELETE FROM {table} WHERE task = ?", gone)

    def _drop_results(self, where: str, hashes: Sequence[tuple[str]]) -> None:
        for table in _BY_HASH:
            query = f"DELETE FROM {table} WHERE {where} AND {_NO_FILE_HAS_IT}"
            self._database.executemany(query, hashes)


def _stamps(file: File) -> str:
    return " ".join(each.stamp for each in (file, *file.sidecars))


@contextmanager
def open_cache(folder: Path) -> Iterator[Cache]:
    """The cache in a folder. Several runs may have it open, and one thread at a time use it."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / FILE_NAME
    try:
        database = sqlite3.connect(path, timeout=60, check_same_thread=False)
        try:
            # SQLite does not wait for a rival while it switches a new file to WAL.
            with FileLock(path.with_suffix(".lock")):
                database.executescript(_SCHEMA)
            cache = Cache(database)
            try:
                yield cache
            finally:
                cache.flush()
        finally:
            database.close()
    except sqlite3.DatabaseError as error:
        raise EsCmrmError(
            f"The feature cache {path} failed: {error}. "
            "Free some disk space, or delete the file; it is only a cache."
        ) from error
