import itertools

from stages.vad.idling import Idling
from stages.vad.segmenter import FRAME
from stages.vad.sources import Frame
from tests.support import hiss


def heard(*stretches, may_idle=True):
    """The numbers of the frames that are passed on."""
    idling = Idling()
    blocks = itertools.chain.from_iterable(hiss(seconds, level).reshape(-1, FRAME) for seconds, level in stretches)
    return [due.end for number, block in enumerate(blocks) for due in idling.due(Frame(block, number), may_idle)]


def test_a_steady_room_goes_unheard_until_half_a_second_before_a_sound():
    numbers = heard((20, 1e-3), (1, 1e-2))
    assert [number for number in numbers if number > 700] == list(range(1951, 2100))


def test_a_soft_sound_is_heard_after_a_fan_has_stopped():
    assert set(range(2000, 2100)) <= set(heard((10, 1e-2), (10, 1e-4), (1, 1e-3)))


def test_nothing_is_held_back_during_a_turn():
    assert heard((10, 1e-3), may_idle=False) == list(range(1000))
