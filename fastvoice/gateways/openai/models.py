"""`/v1/models`."""

from aiohttp import web

MODEL = {"id": "fastvoice", "object": "model", "created": 0, "owned_by": "fastvoice"}


async def list_models(_: web.Request) -> web.Response:
    return web.json_response({"object": "list", "data": [MODEL]})


async def show_model(_: web.Request) -> web.Response:
    return web.json_response(MODEL)
