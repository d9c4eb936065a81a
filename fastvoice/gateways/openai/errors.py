"""Errors in OpenAI's form."""

from http import HTTPStatus
from typing import Any

from aiohttp import web

from fastvoice.gateways.limits import Busy
from stages.support.errors import BadInput


class ApiError(BadInput):
    def __init__(self, message: str, code: str = "invalid_value", status: int = HTTPStatus.BAD_REQUEST) -> None:
        super().__init__(message)
        self.code = code
        self.status = status

    def details(self) -> dict[str, Any]:
        kind = "server_error" if self.status >= HTTPStatus.INTERNAL_SERVER_ERROR else "invalid_request_error"
        return {"type": kind, "code": self.code, "message": str(self)[:500], "param": None}


def unsupported(what: str) -> ApiError:
    return ApiError(f"{what} is not supported", "unsupported_feature")


def as_api_error(error: Exception) -> ApiError:
    match error:
        case ApiError():
            return error
        case web.HTTPException():
            return ApiError(error.reason, error.reason.lower().replace(" ", "_"), error.status)
        case BadInput():
            return ApiError(str(error))
        case Busy():
            return ApiError(str(error), "rate_limit_exceeded", HTTPStatus.TOO_MANY_REQUESTS)
        case TimeoutError():
            return ApiError("nothing was sent for too long", "timeout", HTTPStatus.REQUEST_TIMEOUT)
    return ApiError(str(error), "server_error", HTTPStatus.SERVICE_UNAVAILABLE)
