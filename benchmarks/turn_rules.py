"""Wait against cut-offs for each turn rule. The combined rule is fitted afresh, and never to the clip that it hears."""

from pathlib import Path

import numpy as np

from benchmarks import turn_fit
from benchmarks.bench import Bench, Experiment, Row
from benchmarks.clips import TEXTS, Clip
from benchmarks.figures import column, median
from benchmarks.replay import SAME_END_S, Frames, RememberingModels, Replay, judged_frames
from fastvoice import Listener, config
from fastvoice.config import Table
from stages.sound.audio import RATE_HZ, Blocks
from stages.support.settings import Settings
from stages.vad.segmenter import FRAME, FRAME_S
from stages.vad.turn_rule import SHIPPED_FIT, load_rule

RULES: dict[str, Table] = {
    **{f"fixed {ms} ms": {"turn.rule": "fixed", "turn.fixed_ms": ms} for ms in (200, 300, 400, 500, 700, 900, 1200)},
    "published": {"turn.rule": "published"},
    **{f"combined × {n}": {"turn.rule": "combined", "turn.patience": n} for n in (0.75, 1, 1.5, 2)},
}
LISTENER = "Listener"
FOLDS = 5
FEWEST_TO_FIT = 50  # clips; fewer are heard under the shipped fit


def _fits(bench: Bench, settings: Settings, models: RememberingModels) -> list[Path]:
    """One for each fold, from the clips of the others."""
    if len(bench.near_clips) < FEWEST_TO_FIT:
        return [SHIPPED_FIT]
    pairs = [turn_fit.near_and_far(clip, bench.kitchen, settings, models) for clip in bench.near_clips]
    files = [bench.scratch / f"fit-{fold}.json" for fold in range(FOLDS)]
    for fold, file in enumerate(files):
        seen = [each for index, pair in enumerate(pairs) if index % FOLDS != fold for each in pair]
        turn_fit.save(turn_fit.fitted(seen), file)
    return files


def _row(clip: Clip, wait_s: float | None, cut_off: bool) -> Row:
    wait_ms = None if wait_s is None or cut_off else 1000 * wait_s
    return {"clip": clip.name, "wait_ms": wait_ms, "cut_off": cut_off}


def _replayed(clip: Clip, frames: Frames, settings: Settings, models: RememberingModels) -> Row:
    if not (ended := Replay(settings, models, load_rule(settings.turn)).first_end(frames)):
        return _row(clip, None, cut_off=False)
    return _row(clip, ended.at - ended.speech_end, cut_off=ended.speech_end < clip.speech_end_s - SAME_END_S)


def _listened_to(clip: Clip, listener: Listener) -> Row:
    """From outside: the wait starts at the labelled end of speech."""
    listener.start()
    for count, frame in enumerate(Blocks(FRAME)(np.pad(clip.samples, (0, 3 * RATE_HZ))), 1):
        if listener.feed(frame):
            wait_s = count * FRAME_S - clip.speech_end_s
            return _row(clip, wait_s, cut_off=wait_s < 0)
    return _row(clip, None, cut_off=False)


async def _turn_rules(bench: Bench) -> None:
    settings = bench.prepare({}).settings
    models = RememberingModels(settings)
    hesitant = [bench.speak(text, 0.4 + 0.12 * number) for number, text in enumerate(TEXTS["hesitant"])]
    heard = [(clip, judged_frames(clip)) for clip in bench.clips + ([] if bench.options.clips else hesitant)]
    fits = _fits(bench, settings, models)
    variants = [*RULES] if bench.options.quick else [*RULES, LISTENER]
    for name, _, rows in bench.trials(variants, runs=1):  # a replay has no noise to average out
        for fold, fit in enumerate(fits):
            unseen = heard[fold :: len(fits)]
            if name == LISTENER:
                listener = Listener(settings=bench.flags({"turn.fit": str(fit)}))
                rows += [_listened_to(clip, listener) for clip, _ in unseen]
            else:
                rule = config.changed(settings, RULES[name] | {"turn.fit": str(fit)})
                rows += [_replayed(clip, frames, rule, models) for clip, frames in unseen]


def _saving(rows: list[Row], name: str) -> str:
    cut_offs = {rule: sum(column(rows, rule, "cut_off")) for rule in RULES}
    wait_ms = median(rows, name, "wait_ms")
    result = f"`{name}` waits {wait_ms:,.0f} ms and cuts off {cut_offs[name]} of {len(column(rows, name, 'cut_off'))}"
    as_safe = [rule for rule in RULES if rule.startswith("fixed") and cut_offs[rule] <= cut_offs[name]]
    if not as_safe:
        return f"{result}; every fixed timeout cuts off more"
    saving = 100 - 100 * wait_ms / median(rows, as_safe[0], "wait_ms")
    change = f"{abs(saving):.0f} % {'less' if saving >= 0 else 'more'}"
    return f"{result}: {change} waiting than {as_safe[0]}, the shortest timeout that cuts off no more"


def _savings(rows: list[Row]) -> list[str]:
    """Over all clips, and within each group: those with the same name before a hyphen."""
    groups = {"All clips": rows}
    for row in rows:
        if "-" in row["clip"]:
            groups.setdefault(f"The {row['clip'].partition('-')[0]} clips", []).append(row)
    return [f"{group}: {_saving(own, name)}" for group, own in groups.items() for name in ("published", "combined × 1")]


EXPERIMENTS = {
    "turn-rules": Experiment("Wait against cut-offs", _turn_rules, ("wait_ms",), (), ("cut_off",), _savings),
}
