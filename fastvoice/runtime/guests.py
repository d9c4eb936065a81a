"""The conversations that come through the gateway."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from fastvoice.dialogue import events
from fastvoice.dialogue.turn import Kind, Turn
from fastvoice.runtime.guest import Guest
from fastvoice.tools.skills.common import say
from stages.language.words import words
from stages.messages import Message, serving
from stages.wiring import GATEWAY, STAGES

if TYPE_CHECKING:
    from fastvoice.runtime.assistant import Assistant


class Guests(dict[int, Guest]):
    """By conversation."""

    def __init__(self, assistant: "Assistant") -> None:
        self.overview: Callable[[], dict[str, Any]] = dict
        self._assistant = assistant

    def handle(self, message: Message) -> None:
        assistant, conversation = self._assistant, message.conversation
        if isinstance(message, serving.Join):
            dialogue = assistant.open_dialogue(conversation)
            self[conversation] = Guest(message, dialogue, partial(assistant.supervisor.send, GATEWAY))
        if not (guest := self.get(conversation)):
            return
        match message:
            case serving.Leave():
                self._see_off(conversation)
            case serving.Adapt():
                has_other_tools = message.manner.tools != guest.manner.tools
                guest.manner = message.manner
                if has_other_tools:
                    self._route(guest)
                assistant.tell(conversation, message)
            case serving.Ask() | serving.Say():
                turn = self._turn_for(message, guest)
                guest.expect(turn, message.turn)
                assistant.tell(conversation, events.Requested(turn))
            case serving.Cancel():
                if unwanted := guest.turn_numbered(message.turn):
                    assistant.tell(conversation, events.Interrupt(only=unwanted))
            case serving.Forget():
                assistant.tell(conversation, events.Reset())
            case serving.Recall() | serving.Amend():
                assistant.tell(conversation, message)
            case serving.CallResult():
                guest.take_result(message.result[: assistant.settings.tools.max_result_chars])
            case serving.Inquire():
                guest.send(serving.Overview(self.overview()))

    def see_all_off(self) -> None:
        for conversation in list(self):
            self._see_off(conversation)

    def share_tools(self) -> None:
        for guest in self.values():
            self._route(guest)

    @property
    def that_can_ring(self) -> list[int]:
        return [conversation for conversation, guest in self.items() if guest.joined.rings]

    def _route(self, guest: Guest) -> None:
        guest.dialogue.use_router(self._assistant.router.extended(guest.manner.tools))

    def _turn_for(self, request: serving.Ask | serving.Say, guest: Guest) -> Turn:
        output = guest.manner.output
        if isinstance(request, serving.Say):
            return Turn(Kind.ANNOUNCEMENT, request.text, output)
        home = self._assistant.tools.home
        if home and words(request.text) in map(words, home.in_hand):  # Home Assistant has handed our request back
            return Turn(Kind.ANNOUNCEMENT, say("home.looped"), output)
        return Turn(Kind.TYPED, request.text, output, patience_s=0)

    def _see_off(self, conversation: int) -> None:
        del self[conversation]
        self._assistant.close_dialogue(conversation)
        for stage in STAGES:
            self._assistant.supervisor.send(stage, serving.Leave(conversation=conversation))
