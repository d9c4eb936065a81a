"""Keeping up with a real MCP server, in the protocol of 2026 and the one before it."""

import asyncio
import contextlib
import os
import signal
import socket
import subprocess
import sys
from functools import partial

import mcp
import pytest
import uvloop

from benchmarks.realtime import free_port
from fastvoice.integrations.mcp import session as mcp_session
from fastvoice.integrations.mcp.connection import Connection
from stages.support.settings import ServerSettings
from tests.support import ROOT

COMMAND = [sys.executable, "-P", str(ROOT / "tests" / "mcp_server.py")]


@pytest.fixture(params=["auto", "legacy"])
def protocol(request, monkeypatch):
    monkeypatch.setattr(mcp_session, "Client", partial(mcp.Client, mode=request.param))


async def eventually(is_so):
    async with asyncio.timeout(20):
        while not is_so():
            await asyncio.sleep(0.01)


def converse(settings, talk):
    async def run():
        connection = Connection("mine", settings, lambda: None)
        maintaining = asyncio.create_task(connection.maintain())
        try:
            async with asyncio.timeout(60):
                await talk(connection)
        finally:
            maintaining.cancel()
            await asyncio.wait([maintaining], timeout=10)
        assert maintaining.cancelled()

    uvloop.run(run())


async def pid_of(connection):
    ok, pid = await connection.call("pid", {})
    assert ok
    return int(pid)


async def learn(connection):
    assert await connection.call("learn", {}) == (True, "")
    await eventually(lambda: "greet" in [spec.name for spec in connection.specs])


def test_a_program_that_errs_changes_and_dies(protocol):
    async def talk(connection):
        first = await pid_of(connection)
        await learn(connection)
        assert await connection.call("refuse", {}) == (False, "That room does not exist")
        assert await pid_of(connection) == first
        assert all(spec.changes for spec in connection.specs)  # none says that it is read-only
        os.kill(first, signal.SIGKILL)
        await eventually(lambda: "mine are unavailable" in connection.warning)
        assert await pid_of(connection) != first and not connection.warning

    converse(ServerSettings(["*"], COMMAND), talk)


@contextlib.asynccontextmanager
async def serving(port):
    def is_listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*COMMAND, str(port)]) as server:
        try:
            await eventually(is_listening)
            yield server
        finally:
            server.kill()


def test_a_server_over_http_that_changes_and_dies(protocol):
    port = free_port()

    async def talk(connection):
        async with serving(port):
            await learn(connection)
        await eventually(lambda: "mine are unavailable" in connection.warning)
        async with serving(port) as server:
            assert await asyncio.wait_for(pid_of(connection), 4) == server.pid and not connection.warning

    converse(ServerSettings(["*"], url=f"http://127.0.0.1:{port}/mcp"), talk)


@pytest.mark.parametrize("protocol", ["legacy"], indirect=True)
def test_a_call_in_a_session_that_the_server_forgot_is_made_in_a_new_one(protocol):
    port = free_port()

    async def talk(connection):
        async with serving(port) as first:
            assert await pid_of(connection) == first.pid
            connection._session._must_list.set = lambda: None  # as if nothing had shown the restart
        async with serving(port) as second:
            assert await pid_of(connection) == second.pid

    converse(ServerSettings(["*"], url=f"http://127.0.0.1:{port}/mcp"), talk)


def test_every_form_of_result_is_told():
    note = {"type": "resource", "resource": {"uri": "note://1", "text": "Buy milk."}}
    link = {"type": "resource_link", "uri": "file:///plan.pdf", "name": "plan.pdf"}
    picture = {"type": "image", "data": "", "mimeType": "image/png"}
    forms = [
        ({"structuredContent": {"city": "Zürich", "degrees": 3}}, '{"city": "Zürich", "degrees": 3}'),
        ({"structuredContent": {"result": "It is open."}}, "It is open."),
        ({"structuredContent": {"result": 0}}, "0"),
        ({"structuredContent": {"result": []}}, "[]"),
        ({"structuredContent": {"open": True}, "content": [{"type": "text", "text": "Open."}]}, "Open."),
        ({"content": [{"type": "text", "text": "One note."}, note]}, "One note.\nBuy milk."),
        ({"content": [link, picture]}, '[{"link": "plan.pdf"}, {"attachment": "image"}]'),
        ({}, ""),
    ]

    async def talk(connection):
        for result, told in forms:
            assert await connection.call("answer", {"result": result}) == (True, told)

    converse(ServerSettings(["*"], COMMAND), talk)
