"""Louder, quieter, faster and slower. A change lasts until the assistant is next started."""

import math
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from fastvoice.skills.effects import Access, Effect, State, Tool, kept, put, say
from fastvoice.storage.formats import Format
from stages.messages.speaking import Tune
from stages.support.settings import TtsSettings

NORMAL_LEVEL, LEVELS_PER_DOUBLING = 7, 3
SPEED_STEP, SLOWEST, FASTEST = 1.15, 0.5, 2


class Setting(Struct, frozen=True):
    key: str
    value: float
    usual: float

    def named(self, now: datetime) -> str:
        return say("voice.named", setting=self.key)


SETTINGS = kept(Format("voice", Setting, saved=False))


def as_configured(settings: TtsSettings) -> list[Setting]:
    return [Setting("volume", settings.volume, settings.volume), Setting("speed", settings.speed, settings.speed)]


def tune(state: State) -> Tune:
    return Tune(_setting(state, "volume").value, _setting(state, "speed").value)


def _setting(state: State, key: str) -> Setting:
    return next(setting for setting in state.read(SETTINGS) if setting.key == key)


def _level(volume: float) -> int:
    return round(NORMAL_LEVEL + LEVELS_PER_DOUBLING * math.log2(volume))


def change_volume(state: State, step: int = 0, level: int = 0, reset: bool = False) -> Effect:
    """Speak louder or more quietly."""
    volume = _setting(state, "volume")
    before = _level(volume.value)
    level = _level(volume.usual) if reset else level or min(10, max(1, before + step))
    if not 1 <= level <= 10 or (step and level == before):
        return Effect(say("voice.volume_limit", step=step))
    changed = replace(volume, value=2 ** ((level - NORMAL_LEVEL) / LEVELS_PER_DOUBLING))
    return Effect(say("voice.volume", level=level, step=level - before), [put(SETTINGS, changed)])


def change_speed(state: State, step: int = 0, reset: bool = False) -> Effect:
    """Speak faster or more slowly."""
    speed = _setting(state, "speed")
    changed = replace(speed, value=speed.usual if reset else speed.value * SPEED_STEP**step)
    if not SLOWEST <= changed.value <= FASTEST:
        return Effect(say("voice.speed_limit", step=step))
    return Effect(say("voice.speed", step=step), [put(SETTINGS, changed)])


TOOLS = (Tool(change_volume, Access.CHANGES), Tool(change_speed, Access.CHANGES))
