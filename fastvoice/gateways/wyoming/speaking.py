"""Text to speech. Each sentence is spoken as soon as it is whole."""

from msgspec.structs import replace
from wyoming.audio import AudioChunk, AudioStart, AudioStop

from fastvoice.gateways.limits import LONGEST_TEXT
from fastvoice.gateways.link import Conversation
from fastvoice.gateways.wyoming.hearing import Write
from stages.messages.serving import LINE_RATE_HZ
from stages.support.errors import BadInput
from stages.support.settings import TtsSettings
from stages.text.chunker import Chunker, Phrase
from stages.text.language import load_language

FORMAT = LINE_RATE_HZ, 2, 1  # the rate, the bytes in a sample, and the channels


class SpeechOutput:
    def __init__(self, conversation: Conversation, settings: TtsSettings, write: Write) -> None:
        self._conversation = conversation
        self._write = write
        self._sentences = Chunker(replace(settings, flush_words=0), load_language())
        self._length = 0

    async def start(self) -> None:
        await self._write(AudioStart(*FORMAT).event())

    async def add(self, text: str) -> None:
        self._length += len(text)
        if self._length > LONGEST_TEXT:
            raise BadInput(f"the limit is {LONGEST_TEXT} characters")
        await self._speak(list(self._sentences.feed(text)))

    async def stop(self) -> None:
        await self._speak(list(self._sentences.flush()))
        self.close()
        await self._write(AudioStop().event())

    def close(self) -> None:
        self._conversation.close()

    async def _speak(self, sentences: list[Phrase]) -> None:
        if sentences:
            async for pcm in self._conversation.speech(" ".join(sentence.written for sentence in sentences)):
                await self._write(AudioChunk(*FORMAT, audio=pcm).event())
