"""Louder, quieter, faster and slower. A change lasts until the assistant is next started."""

import math
from collections.abc import Callable

from fastvoice.tools.skills.common import say
from stages.messages.speaking import Tune
from stages.settings import TtsSettings

NORMAL_LEVEL, LEVELS_PER_DOUBLING = 7, 3
SPEED_STEP, SLOWEST, FASTEST = 1.15, 0.5, 2


class VoiceControl:
    def __init__(self, settings: TtsSettings, apply: Callable[[Tune], None]) -> None:
        self.tune = Tune(settings.volume, settings.speed)
        self._settings = settings
        self._apply = apply

    def change_volume(self, step: int = 0, level: int = 0, reset: bool = False) -> str:
        before = _level(self.tune.volume)
        level = _level(self._settings.volume) if reset else level or before + step
        if not 1 <= level <= 10:
            return say("voice.volume_limit", step=step)
        self.tune.volume = 2 ** ((level - NORMAL_LEVEL) / LEVELS_PER_DOUBLING)
        self._apply(self.tune)
        return say("voice.volume", level=level, step=level - before)

    def change_speed(self, step: int = 0, reset: bool = False) -> str:
        speed = self._settings.speed if reset else self.tune.speed * SPEED_STEP**step
        if not SLOWEST <= speed <= FASTEST:
            return say("voice.speed_limit", step=step)
        self.tune.speed = speed
        self._apply(self.tune)
        return say("voice.speed", step=step)


def _level(volume: float) -> int:
    return round(NORMAL_LEVEL + LEVELS_PER_DOUBLING * math.log2(volume))
