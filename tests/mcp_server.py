"""A real MCP server that changes, fails and answers in every form: over stdio, or over HTTP on a port."""

import os
import sys

from mcp import types
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.shared.exceptions import MCPError

server = MCPServer("changeable", log_level="ERROR")


@server.tool()
def pid() -> int:
    return os.getpid()


@server.tool()
async def learn(context: Context) -> None:
    server.add_tool(lambda: "Hello.", name="greet")
    await context.notify_tools_changed()
    if context.session.protocol_version < "2026":
        await context.session.send_tool_list_changed()


@server.tool()
def refuse() -> str:
    raise MCPError(types.INVALID_PARAMS, "That room does not exist")


@server.tool()
def answer(result: dict) -> types.CallToolResult:
    return types.CallToolResult.model_validate({"content": []} | result)


if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
