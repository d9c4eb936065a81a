"""Pipecat's Realtime service as a client: `run_pipecat.py URL FILE`, under its own Python.

It plays FILE, which is raw sound at 24 kHz, as the user, and prints what comes back as JSON lines.
"""

import asyncio
import json
import sys
from pathlib import Path

from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.runner import PipelineRunner
from pipecat.pipeline.task import PipelineTask
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.openai.realtime.llm import OpenAIRealtimeLLMService

PACKET_BYTES, PACKET_S = 960, 0.02
SHOWN = (
    frames.TranscriptionFrame
    | frames.TTSTextFrame
    | frames.InterruptionFrame
    | frames.ErrorFrame
    | frames.TTSStartedFrame
)


class Printer(FrameProcessor):
    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, SHOWN):
            print(json.dumps([type(frame).__name__, getattr(frame, "text", getattr(frame, "error", ""))]))
        await self.push_frame(frame, direction)


async def play(task, sound):
    await task.queue_frame(frames.LLMRunFrame())
    started = asyncio.get_running_loop().time()
    for number, start in enumerate(range(0, len(sound), PACKET_BYTES)):
        await task.queue_frame(frames.InputAudioRawFrame(sound[start : start + PACKET_BYTES], 24_000, 1))
        await asyncio.sleep(started + number * PACKET_S - asyncio.get_running_loop().time())
    await task.queue_frame(frames.EndFrame())


async def main(url, file):
    context = LLMContext([{"role": "user", "content": "Tell me a long story about a dragon."}])
    aggregators = LLMContextAggregatorPair(context)
    service = OpenAIRealtimeLLMService(api_key="none", base_url=url)
    task = PipelineTask(Pipeline([aggregators.user(), Printer(), service, Printer(), aggregators.assistant()]))
    await asyncio.gather(PipelineRunner().run(task), play(task, Path(file).read_bytes()))


asyncio.run(main(*sys.argv[1:]))
