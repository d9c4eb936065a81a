"""One Realtime response, from `response.created` to `response.done`: a message, or a call of the client's function."""

import json
import math

from fastvoice.gateways.openai.items import Emit, Items, Json, new_id, new_item
from stages.messages.serving import LINE_RATE_HZ, Voiced
from stages.messages.writing import ToolCall

BYTES_PER_MS = 2 * LINE_RATE_HZ / 1000


class Response:
    def __init__(self, emit: Emit, items: Items, speaks: bool, metadata: object) -> None:
        self.item: Json | None = None
        self.is_done = False
        self.said = ""  # as the daemon remembers it
        self._emit = emit
        self._items = items
        self._speaks = speaks
        self._chunks: list[tuple[float, str]] = []  # when each begins, in ms, and its words
        self._length_ms = 0.0
        self._about: Json = {
            "id": new_id("resp"),
            "object": "realtime.response",
            "status": "in_progress",
            "status_details": None,
            "output": [],
            "output_modalities": ["audio" if speaks else "text"],
            "metadata": metadata,
        }
        emit("response.created", response=self._about)

    def add(self, voiced: Voiced) -> None:
        if not self.item:
            self._begin_item(new_item("message", role="assistant", content=[]))
            self._emit_part("response.content_part.added", part=self._part(""))
        if voiced.words:
            kind = "response.output_audio_transcript.delta" if self._speaks else "response.output_text.delta"
            self._emit_part(kind, delta=f" {voiced.words}" if self._chunks else voiced.words)
            self._chunks.append((self._length_ms, voiced.words))
        if voiced.pcm:
            self._emit_part("response.output_audio.delta", delta=voiced.pcm)
            self._length_ms += len(voiced.pcm) / BYTES_PER_MS

    def call(self, call: ToolCall) -> str:
        """Returns the call's id."""
        call_id, arguments = new_id("call"), json.dumps(call.arguments)
        item = self._begin_item(new_item("function_call", name=call.name, call_id=call_id, arguments=""))
        about = {"response_id": self._about["id"], "item_id": item["id"], "output_index": 0, "call_id": call_id}
        self._emit("response.function_call_arguments.delta", **about, delta=arguments)
        self._emit("response.function_call_arguments.done", **about, name=call.name, arguments=arguments)
        item["arguments"] = arguments
        self.finish("completed")
        return call_id

    def finish(self, status: str, **details: object) -> None:
        self.is_done = True
        if item := self.item:
            if item["type"] == "message":
                self._finish_message()
            item["status"] = "completed" if status == "completed" else "incomplete"
            self._emit("response.output_item.done", response_id=self._about["id"], output_index=0, item=item)
            self._items.end(item)
        self._about |= {"status": status, "output": [item] if item else []}
        self._about["status_details"] = {"type": status, **details} if details else None
        self._emit("response.done", response=self._about)

    def keep_until(self, end_ms: float) -> str:
        """Returns the words that had been played by then. Within a chunk, that is an estimate."""
        ends_ms = [*(start_ms for start_ms, _ in self._chunks[1:]), self._length_ms]
        heard: list[str] = []
        for (start_ms, text), stop_ms in zip(self._chunks, ends_ms, strict=False):
            share = 1 if end_ms >= stop_ms else max(0, end_ms - start_ms) / max(1, stop_ms - start_ms)
            heard += text.split()[: math.ceil(share * len(text.split()))]
        assert self.item
        self.item["content"] = [self._part(" ".join(heard), prefix="output_")]
        return " ".join(heard)

    def _begin_item(self, item: Json) -> Json:
        self.item = item
        item["status"] = "in_progress"
        self._emit("response.output_item.added", response_id=self._about["id"], output_index=0, item=item)
        self._items.begin(item)
        return item

    def _finish_message(self) -> None:
        text = self.keep_until(math.inf)
        if self._speaks:
            self._emit_part("response.output_audio.done")
            self._emit_part("response.output_audio_transcript.done", transcript=text)
        else:
            self._emit_part("response.output_text.done", text=text)
        self._emit_part("response.content_part.done", part=self._part(text))

    def _part(self, text: str, prefix: str = "") -> Json:
        return (
            {"type": f"{prefix}audio", "transcript": text} if self._speaks else {"type": f"{prefix}text", "text": text}
        )

    def _emit_part(self, kind: str, **fields: object) -> None:
        assert self.item
        self._emit(
            kind, response_id=self._about["id"], item_id=self.item["id"], output_index=0, content_index=0, **fields
        )
