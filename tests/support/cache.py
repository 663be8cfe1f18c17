"""Keeps what slow peers and judges have said, so that a later run asks only about what has changed."""

import hashlib
import sqlite3
from pathlib import Path


class Cache:
    """Bytes by the hash of all that they depend on. Several runs may share one."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.database = sqlite3.connect(path, timeout=60, isolation_level=None)
        self.database.execute("pragma synchronous = off")
        self.database.execute("create table if not exists cache (key blob primary key, value blob)")

    @staticmethod
    def key(maker: str, *modules: Path) -> bytes:
        return hashlib.sha256(b"\0".join([maker.encode(), *map(Path.read_bytes, modules)])).digest()

    def get(self, key: bytes) -> bytes | None:
        found = self.database.execute("select value from cache where key = ?", [key]).fetchone()
        return bytes(found[0]) if found else None

    def put(self, key: bytes, value: bytes) -> None:
        self.database.execute("replace into cache values (?, ?)", [key, value])
