"""Serve the user's Python functions over MCP, in a process where they can hang or crash harmlessly."""

import contextlib
import logging
import pkgutil
import runpy
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

from stages.support.files import user_path

_run_file = cache(runpy.run_path)


def load(reference: str) -> Callable[..., Any]:
    source, _, name = reference.rpartition(":")
    try:
        with contextlib.redirect_stdout(sys.stderr):
            is_file = source.endswith(".py")
            return _run_file(str(user_path(source)))[name] if is_file else pkgutil.resolve_name(reference)  # type: ignore[no-any-return]
    except Exception as error:
        sys.exit(f"cannot load {reference}: {type(error).__name__}: {error}")


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")  # plain tracebacks, for the daemon's log
    server = MCPServer("functions")
    for function in map(load, sys.argv[1:]):
        server.add_tool(function, annotations=ToolAnnotations(read_only_hint=getattr(function, "read_only", False)))
    server.run()
