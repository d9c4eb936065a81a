"""Fit the combined turn rule to clips of whole sentences, near and far, and write the file that `turn.fit` names."""

import argparse
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from benchmarks.clips import Clip, from_manifest
from benchmarks.kitchen import Kitchen
from benchmarks.replay import SAME_END_S, Frames, RememberingModels, Replay, judged_frames
from fastvoice import config, models
from stages.support.errors import BadInput, FastVoiceError
from stages.support.settings import Settings
from stages.vad.turn_rule import SHIPPED_FIT, Evidence, Fit

# A longer wait always cuts off less, so the fit takes the longest that keeps within these median waits.
FLUENT_WAIT_S, HESITANT_WAIT_S = 0.22, 0.7
HESITANT_AFTER_S = 0.4  # of a pause inside the sentence
SHRINKAGE = 0.3


@dataclass
class Pauses:
    """Of one clip."""

    inner: list[Evidence]
    last: Evidence | None
    longest_inner_s: float


def pauses_in(clip: Clip, frames: Frames, settings: Settings, remembering: RememberingModels) -> Pauses:
    by_time: dict[float, Evidence] = {}
    lengths_s: dict[float, float] = {}

    def never(evidence: Evidence) -> float:
        by_time[replay.speech_end_s] = evidence
        lengths_s[replay.speech_end_s] = replay.silence_s
        return math.inf

    replay = Replay(settings, remembering, never)
    replay.first_end(frames)
    inner = [at_s for at_s in by_time if at_s < clip.speech_end_s - SAME_END_S]
    last = next((evidence for at_s, evidence in by_time.items() if at_s not in inner), None)
    return Pauses([by_time[at_s] for at_s in inner], last, max((lengths_s[at_s] for at_s in inner), default=0))


def near_and_far(clip: Clip, kitchen: Kitchen, settings: Settings, remembering: RememberingModels) -> list[Pauses]:
    return [pauses_in(each, judged_frames(each), settings, remembering) for each in (clip, kitchen.place(clip))]


def _logistic_weights(examples: list[Evidence], finished: list[bool]) -> list[float]:
    """By Newton's method, with a little shrinkage toward zero."""
    features = np.array([evidence.features for evidence in examples])
    weights = np.zeros(features.shape[1])
    for _ in range(30):
        predicted = 1 / (1 + np.exp(-features @ weights))
        slope = features.T @ (finished - predicted) - SHRINKAGE * weights
        curvature = (features.T * predicted * (1 - predicted)) @ features + SHRINKAGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, slope)
    return [round(float(weight), 3) for weight in weights]


def _largest_within(limit_s: float, ends: list[Evidence], candidate: Callable[[float], Fit]) -> Fit:
    """Judged without `closing`, so that the limit also holds with a recogniser that gives none."""
    plain = [evidence._replace(closing=None) for evidence in ends]
    fits = [candidate(step / 50) for step in range(151)]
    within = [fit for fit in fits if plain and np.median(list(map(fit.wait_s, plain))) <= limit_s]
    return within[-1] if within else fits[0]


def fitted(clips: list[Pauses]) -> Fit:
    inner = [evidence for clip in clips for evidence in clip.inner]
    ends = [clip.last for clip in clips if clip.last]
    if not inner or not ends:
        raise BadInput("a fit needs clips that end in speech, and some with a pause inside")
    examples = inner + ends
    finished = [False] * len(inner) + [True] * len(ends)
    views = [examples, [e._replace(by_sound=None) for e in examples], [e._replace(q_end=None) for e in examples]]
    views += [[e._replace(closing=None) for e in view] for view in views]
    weights = {view[0].sources: _logistic_weights(view, finished) for view in views if view[0].sources}
    fluent = [clip.last for clip in clips if clip.last and not clip.inner]
    fit = _largest_within(FLUENT_WAIT_S, fluent, lambda doubt_s: Fit(weights, doubt_s, per_hesitation=0))
    hesitant = [clip.last for clip in clips if clip.last and clip.longest_inner_s >= HESITANT_AFTER_S]
    return _largest_within(HESITANT_WAIT_S, hesitant, lambda weight: replace(fit, per_hesitation=weight))


def save(fit: Fit, file: Path) -> None:
    file.write_bytes(msgspec.json.format(msgspec.json.encode(fit), indent=0) + b"\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.turn_fit", description=__doc__)
    parser.add_argument("manifest", type=Path, help="JSON lines of file and speech_end_s")
    parser.add_argument("--profile", default="small")
    parser.add_argument("--noise", type=Path, metavar="FILE", help="of the far room; default: a synthetic one")
    parser.add_argument("--out", type=Path, default=SHIPPED_FIT, help="default: the shipped fit")
    options = parser.parse_args()
    settings = models.prepare(config.load(None, {"profile": options.profile}), ("vad", "stt", "llm")).settings
    remembering = RememberingModels(settings)
    clips = from_manifest(options.manifest)
    kitchen = Kitchen(options.noise)
    save(fitted([each for clip in clips for each in near_and_far(clip, kitchen, settings, remembering)]), options.out)
    print(f"Written to {options.out}. `python -m benchmarks turn-rules --clips MANIFEST` cross-validates it.")


if __name__ == "__main__":
    try:
        main()
    except FastVoiceError as error:
        sys.exit(f"turn_fit: {error}")
