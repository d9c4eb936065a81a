"""How much silence ends a turn. The combined rule's numbers are fitted by `python -m benchmarks.turn_fit`."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from stages.support.errors import BadInput
from stages.support.files import user_path
from stages.support.settings import TurnSettings

SHIPPED_FIT = Path(__file__).with_name("turn_fit.json")
PUBLISHED_LONGEST_S, PUBLISHED_RANGE_S = 1.2, 0.9
JUDGED_SILENCE_S = 0.08  # Smart Turn hears this much of the pause
FLUENT_PAUSE_S = 0.15
SHORTEST_S, LONGEST_S = FLUENT_PAUSE_S, 1.2
SHORTEST_IN_NOISE_S = 0.35  # which hides the soft sounds on both sides of a gap
# Models differ most in how extreme their q_end gets. Within these log-odds, one fit serves them all.
Q_END_LEAST, Q_END_MOST = -8, 0
LEAST_CLOSING = 0.02
FEW_WORDS, USUAL_WORDS, MANY_WORDS = 3, 6, 8  # the lower bound spares "hello" the longest wait


class Evidence(NamedTuple):
    """Any probability that the user has finished may be missing."""

    q_end: float | None  # by the words
    by_sound: float | None
    hesitation_s: float  # the longest recent pause: whoever has stopped to think once may do so again
    word_count: float | None = None  # few sentences are over after a word or two
    noisy: bool = False
    whole_command: bool = False  # complete, however short
    closing: float | None = None  # by the recogniser

    @property
    def sources(self) -> str:
        known = {"words": self.q_end, "sound": self.by_sound, "recogniser": self.closing}
        return "+".join(source for source, probability in known.items() if probability is not None)

    @property
    def features(self) -> list[float]:
        word_count = MANY_WORDS if self.whole_command else self.word_count or USUAL_WORDS
        features = [1.0, math.log(min(max(word_count, FEW_WORDS), MANY_WORDS))]
        if self.q_end is not None:
            features.append(min(max(_log_odds(self.q_end), Q_END_LEAST), Q_END_MOST))
        if self.by_sound is not None:
            features.append(_log_odds(self.by_sound))
        if self.closing is not None:
            features.append(math.log(max(self.closing, LEAST_CLOSING)))
        return features


class Fit(msgspec.Struct):
    weights: dict[str, list[float]]  # of a logistic model, for each set of `Evidence.sources`
    doubt_s: float  # the wait that is added if the user has surely not finished
    per_hesitation: float
    version: int = 1

    def wait_s(self, evidence: Evidence) -> float:
        terms = zip(self.weights[evidence.sources], evidence.features, strict=True)
        doubt = 1 / (1 + math.exp(sum(weight * feature for weight, feature in terms)))
        hesitation_s = max(0, evidence.hesitation_s - FLUENT_PAUSE_S)
        wait_s = JUDGED_SILENCE_S + self.doubt_s * doubt + self.per_hesitation * hesitation_s
        return min(max(wait_s, SHORTEST_S), LONGEST_S)


Rule = Callable[[Evidence], float]  # the wait, in seconds


def _log_odds(probability: float) -> float:
    bounded = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(bounded / (1 - bounded))


def _wait_s(settings: TurnSettings, fit: Fit, evidence: Evidence) -> float:
    if settings.rule == "published" and evidence.q_end is not None:
        return PUBLISHED_LONGEST_S - PUBLISHED_RANGE_S * evidence.q_end
    if evidence.sources not in fit.weights:  # it was fitted with a recogniser that gives no `closing`
        evidence = evidence._replace(closing=None)
    if settings.rule == "combined" and evidence.sources in fit.weights:
        return settings.patience * max(fit.wait_s(evidence), SHORTEST_IN_NOISE_S * evidence.noisy)
    return settings.fixed_ms / 1000


def load_rule(settings: TurnSettings) -> Rule:
    file = user_path(settings.fit) if settings.fit else SHIPPED_FIT
    try:
        fit = msgspec.json.decode(file.read_bytes(), type=Fit)
    except (OSError, msgspec.DecodeError) as error:
        raise BadInput(f"turn.fit: cannot read {file}: {error}") from error
    return partial(_wait_s, settings, fit)


def hears_sound(settings: TurnSettings) -> bool:
    return settings.rule == "combined" and bool(settings.model)
