"""The daemon's turns as Realtime responses. A turn that calls the client's function spans two of them."""

from dataclasses import dataclass

from fastvoice.gateways.link import Conversation
from fastvoice.gateways.openai.errors import ApiError, unsupported
from fastvoice.gateways.openai.items import Emit, Items
from fastvoice.gateways.openai.response import Response
from fastvoice.gateways.openai.session import Session
from stages.messages import serving


@dataclass
class _Request:
    turn: int
    session: Session  # with the changes for this response alone
    metadata: object


@dataclass
class _Call:
    id: str
    turn: int
    result: str | None = None


class Answers:
    def __init__(self, conversation: Conversation, emit: Emit, items: Items) -> None:
        self.session = Session()
        self._conversation = conversation
        self._emit = emit
        self._items = items
        self._reply_options = self.session.reply_options()
        self._requested: _Request | None = None
        self._call: _Call | None = None
        self._latest: Response | None = None
        self._latest_turn = 0
        self._played_until_ms: int | None = None
        self._cancel_reason = "turn_detected"

    @property
    def is_active(self) -> bool:
        return bool(self._requested) or self._is_responding

    @property
    def _is_responding(self) -> bool:
        return bool(self._latest and not self._latest.is_done)

    def adapt(self, session: Session) -> None:
        self.session = session
        if not self._requested:
            self._use(session)

    # From the client

    def create(self, question: str, session: Session, metadata: object) -> None:
        call = self._call
        if call and call.result is not None:
            self._call = None
            self._conversation.send(serving.CallResult(call.result))
            self._requested = _Request(call.turn, self.session, metadata)
        elif question:
            if call:
                self._conversation.send(serving.Cancel(call.turn))
            self._use(session)
            self._requested = _Request(self._conversation.request(serving.Ask, question), session, metadata)
        else:
            Response(self._emit, self._items, session.speaks, metadata).finish("completed")

    def take_result(self, call_id: str | None, result: str) -> None:
        if self._call and self._call.id == call_id:  # or else its turn is over
            self._call.result = result

    def cancel(self) -> None:
        if not self.is_active:
            raise ApiError("no response is in progress", "response_cancel_not_active")
        self._cancel_reason = "client_cancelled"
        turn = self._requested.turn if self._requested and not self._is_responding else self._latest_turn
        self._conversation.send(serving.Cancel(turn))

    def truncate(self, item_id: str, end_ms: int) -> None:
        if self._items.get(item_id, "item_truncate_invalid_item_id").get("role") != "assistant":
            raise unsupported("truncating anything but the assistant's audio")
        response = self._latest
        if not response or not response.item or response.item["id"] != item_id:
            return  # a later reply has been built on it
        self._played_until_ms = end_ms
        if response.is_done:
            self._amend(response)
        else:
            self._conversation.send(serving.Cancel(self._latest_turn))

    # From the daemon

    def answering(self, turn: int) -> Response:
        request = self._requested if self._requested and self._requested.turn == turn else None
        speaks = (request.session if request else self.session).speaks
        self._latest = Response(self._emit, self._items, speaks, request.metadata if request else None)
        self._latest_turn = turn
        self._played_until_ms = None
        return self._latest

    def voiced(self, voiced: serving.Voiced) -> None:
        if self._latest and not self._latest.is_done:
            self._latest.add(voiced)

    def calling(self, calling: serving.Calling) -> None:
        self._call = _Call(self.answering(calling.turn).call(calling.call), calling.turn)
        self._end_request(calling.turn)

    def answered(self, answered: serving.Answered) -> None:
        response = self._latest
        if not response or response.is_done or self._latest_turn != answered.turn:
            is_owed = self._requested and self._requested.turn == answered.turn
            response = self.answering(answered.turn) if is_owed else None
        if self._call and self._call.turn == answered.turn:
            self._call = None
        self._end_request(answered.turn)
        if response:
            self._finish(response, answered)

    def _finish(self, response: Response, answered: serving.Answered) -> None:
        response.said = answered.report["reply"]
        if answered.failure:
            response.finish("failed", error={"type": "server_error", "message": answered.failure})
        elif answered.report["interrupted"]:
            response.finish("cancelled", reason=self._cancel_reason)
        else:
            response.finish("completed")
        self._cancel_reason = "turn_detected"
        self._amend(response)

    def _amend(self, response: Response) -> None:
        if self._played_until_ms is not None:
            self._conversation.send(serving.Amend(response.said, response.keep_until(self._played_until_ms)))

    def _end_request(self, turn: int) -> None:
        if self._requested and self._requested.turn == turn:
            self._requested = None
            self._use(self.session)

    def _use(self, session: Session) -> None:
        if (reply_options := session.reply_options()) != self._reply_options:
            self._reply_options = reply_options
            self._conversation.send(serving.Adapt(reply_options))
