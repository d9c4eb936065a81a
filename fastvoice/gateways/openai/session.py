"""A Realtime session's settings. Those that only tune OpenAI's own models, such as the voice, are ignored."""

from typing import Annotated, Any, Literal

import jsonschema
import msgspec
from msgspec import Meta, Struct, field

from fastvoice.config.tables import Table, merge
from fastvoice.gateways import limits
from fastvoice.gateways.openai.errors import ApiError, unsupported
from stages.messages.serving import ReplyOptions
from stages.messages.speaking import Output
from stages.messages.writing import ToolSpec

BETA_KEYS = {"modalities", "input_audio_format", "output_audio_format", "turn_detection"}


class Format(Struct):
    type: Literal["audio/pcm"] = "audio/pcm"
    rate: Literal[24_000] = 24_000


class TurnDetection(Struct):
    type: Literal["server_vad", "semantic_vad"] = "server_vad"
    create_response: bool = True
    interrupt_response: bool = True


class AudioIn(Struct):
    format: Format = field(default_factory=Format)
    turn_detection: TurnDetection | None = field(default_factory=TurnDetection)


class AudioOut(Struct):
    format: Format = field(default_factory=Format)
    speed: Annotated[float, Meta(ge=0.25, le=1.5)] = 1


class Audio(Struct):
    input: AudioIn = field(default_factory=AudioIn)
    output: AudioOut = field(default_factory=AudioOut)


class Annotations(Struct, rename="camel"):
    """MCP's. Realtime has no way of its own to say that a function changes nothing."""

    read_only_hint: bool | None = None


class Function(Struct):
    type: Literal["function"] = "function"
    name: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{1,64}$")] = ""
    description: str = ""
    parameters: dict[str, Any] = {}
    annotations: Annotations | None = None

    def __post_init__(self) -> None:
        if not self.name or len(msgspec.json.encode(self)) > limits.LARGEST_TOOL:
            raise ValueError(f"a tool needs a name, and may take {limits.LARGEST_TOOL} bytes")
        try:
            jsonschema.Draft7Validator.check_schema(self.parameters)
        except jsonschema.SchemaError as error:
            raise ValueError(f"the parameters are no JSON schema: {error.message}") from error

    def spec(self) -> ToolSpec:
        read_only = bool(self.annotations and self.annotations.read_only_hint)
        return ToolSpec(self.name, self.description, self.parameters, changes=not read_only)


class Session(Struct):
    type: Literal["realtime", "transcription"] = "realtime"
    instructions: Annotated[str, Meta(max_length=limits.LONGEST_TEXT)] = ""
    output_modalities: list[Literal["audio", "text"]] = field(default_factory=lambda: ["audio"])
    audio: Audio = field(default_factory=Audio)
    tools: Annotated[list[Function], Meta(max_length=limits.MOST_TOOLS)] = []
    tool_choice: Literal["auto", "none"] = "auto"

    @property
    def speaks(self) -> bool:
        return "audio" in self.output_modalities

    def updated(self, changes: Table) -> "Session":
        if beta := BETA_KEYS & changes.keys():
            raise ApiError(f"unknown parameter {min(beta)}: it is from the beta protocol", "unknown_parameter")
        if changes.get("prompt"):
            raise unsupported("a stored prompt")
        try:
            session = msgspec.convert(merge(msgspec.to_builtins(self), _without_nulls(changes)), Session)
        except msgspec.ValidationError as error:
            raise ApiError(str(error)) from error
        detection = session.audio.input.turn_detection
        if detection and detection.create_response and not detection.interrupt_response:
            raise unsupported("interrupt_response=false")
        return session

    def reply_options(self) -> ReplyOptions:
        detection = self.audio.input.turn_detection
        return ReplyOptions(
            Output(speed=self.audio.output.speed if self.speaks else 0),
            self.instructions,
            tuple(tool.spec() for tool in self.tools if self.tool_choice == "auto"),
            dictation=self.type == "transcription" or bool(detection and not detection.create_response),
        )


def _without_nulls(table: Table) -> Table:
    """Null means "as it was", except that it turns the detection of turns off."""
    given = {key: value for key, value in table.items() if value is not None or key == "turn_detection"}
    return {key: _without_nulls(value) if isinstance(value, dict) else value for key, value in given.items()}
