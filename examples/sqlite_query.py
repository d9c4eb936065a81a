"""Read-only questions to one SQLite file, as an MCP server: `python sqlite_query.py DATABASE`."""

import contextlib
import json
import sqlite3
import sys
import time
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

MOST_ROWS, MOST_SECONDS = 20, 3
READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}


def query(sql: str) -> str:
    deadline = time.monotonic() + MOST_SECONDS
    with contextlib.closing(sqlite3.connect(f"{Path(sys.argv[1]).resolve().as_uri()}?mode=ro", uri=True)) as database:
        # Opening it read-only would still allow ATTACH, which can create files.
        database.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in READING else sqlite3.SQLITE_DENY)
        database.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        try:
            return json.dumps(database.execute(sql).fetchmany(MOST_ROWS), default=repr)
        except sqlite3.Error as error:
            raise ToolError(f"The query failed: {error}.") from error


if __name__ == "__main__":
    tables = "; ".join(row[0] for row in json.loads(query("SELECT sql FROM sqlite_master WHERE type = 'table'")))
    server = MCPServer("sqlite")
    server.add_tool(query, description=f"Run a SELECT on: {tables}", annotations=ToolAnnotations(read_only_hint=True))
    server.run()
