"""Real ClickHouse behind a pipe, for tests/src/oracle.rs. It keeps its data in the working directory.

Each message is a line `KIND LENGTH` and then that many bytes. A request is `run` with one statement, or `reset`.
A reply is `rows` with the answer as TSV, or `error` with ClickHouse's message.
"""

import json
import os
import sys
from pathlib import Path

from chdb.session import Session

SESSION_SETTINGS = "max_threads = 1, implicit_select = 0, insert_keeper_max_retries = 0"
FILE_COLUMNS = "database String, table String, part String, active UInt8, file String, links UInt64"
BUILT_IN_DATABASES = "'default', 'system', 'information_schema', 'INFORMATION_SCHEMA', '_temporary_and_external_tables'"


class Server:
    def __init__(self, home: Path) -> None:
        (home / "remote").mkdir()
        os.environ["ORACLE_REMOTE_DISK"] = f"{home / 'remote'}/"
        self.session = Session(f"{home / 'data'}?config-file={Path(__file__).with_name('server.xml')}")
        self.query(f"SET {SESSION_SETTINGS}")
        self.initial_settings = self.changed_settings()

    def query(self, statement: str, output: str = "TSV") -> bytes:
        return bytes(self.session.query(statement, output).bytes())

    def select(self, query: str) -> list[list[str]]:
        return [json.loads(line) for line in self.query(query, "JSONCompactStringsEachRow").splitlines()]

    def changed_settings(self) -> dict[str, str]:
        return {name: value for name, value in self.select("SELECT name, value FROM system.settings WHERE changed")}

    def run(self, statement: str) -> bytes:
        if "sim.files" in statement:
            self.list_files()
        return self.query(statement)

    def list_files(self) -> None:
        """Fills sim.files from the real part directories."""
        rows = [
            json.dumps([*part, entry.name, entry.stat().st_nlink])
            for *part, path in self.select("SELECT database, table, name, active, path FROM system.parts")
            for entry in sorted(Path(path).glob("*"))
            if entry.is_file()
        ]
        self.query("CREATE DATABASE IF NOT EXISTS sim ENGINE = Memory")
        self.query(f"CREATE TABLE IF NOT EXISTS sim.files ({FILE_COLUMNS}) ENGINE = Memory")
        self.query("TRUNCATE TABLE sim.files")
        if rows:
            self.query("INSERT INTO sim.files FORMAT JSONCompactEachRow\n" + "\n".join(rows))

    def reset(self) -> bytes:
        """Undoes what a script did, in far less time than a new process takes to start."""
        for name, value in self.changed_settings().items():
            if value != self.initial_settings.get(name):
                initial = repr(self.initial_settings[name]) if name in self.initial_settings else "DEFAULT"
                self.query(f"SET {name} = {initial}")
        self.query("USE default")
        for (name,) in self.select(f"SELECT name FROM system.databases WHERE name NOT IN ({BUILT_IN_DATABASES})"):
            self.query(f"DROP DATABASE `{name}`")
        for (name,) in self.select("SHOW TABLES"):
            self.query(f"DROP TABLE IF EXISTS `{name}`")
        return b""


def main() -> None:
    # Whatever ClickHouse prints by itself must not get into the replies.
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    server = Server(Path.cwd())
    while header := requests.readline():
        request, length = header.split()
        statement = requests.read(int(length)).decode()
        try:
            kind, body = b"rows", server.run(statement) if request == b"run" else server.reset()
        except RuntimeError as error:
            kind, body = b"error", str(error).encode()
        except UnicodeDecodeError as error:  # The message quotes bytes that are not UTF-8.
            kind, body = b"error", error.object
        replies.write(b"%s %d\n%s" % (kind, len(body), body))
        replies.flush()


if __name__ == "__main__":
    main()
