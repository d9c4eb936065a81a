"""Measure the real pipeline. Run the same command again to resume."""

import argparse
import json
import logging
import os
import signal
import sys
import tempfile
from pathlib import Path

import uvloop

from benchmarks import report
from benchmarks.bench import Bench
from benchmarks.experiments import EXPERIMENTS, PORTABLE
from benchmarks.page import LAYOUT
from fastvoice import BadInput, FastVoiceError

QUICK = ["rings", "decomposition", "left-out", "turn-rules", "commands"]


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "experiments", nargs="*", help=f"any of {', '.join(EXPERIMENTS)}; by default those before faults"
    )
    parser.add_argument("--quick", action="store_true", help=f"short forms; by default only {', '.join(QUICK)}")
    parser.add_argument("--tables", action="store_true", help="those that `python -m benchmarks.page` publishes")
    parser.add_argument("--profile", default="tiny")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--runs", type=int, help="default: 5, or 1 with --quick")
    parser.add_argument("--clips", type=Path, action="append", default=[], metavar="MANIFEST", help="default: Piper")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use every Nth clip")
    parser.add_argument("--metres", type=float, help="put the clips this far away, in a simulated kitchen")
    parser.add_argument("--snr-db", type=float, help="how far the kitchen's noise lies below the speech; default: 15")
    parser.add_argument("--noise", type=Path, metavar="FILE", help="the kitchen's noise; default: a synthetic one")
    parser.add_argument("--llm", action="append", help="a model for `models` and `rewind`; repeat it")
    parser.add_argument("--commands", type=Path, help="JSON lines of text, intent and slots, for `commands`")
    parser.add_argument("--requests", type=Path, help="JSON lines of say and wants, for `requests`")
    parser.add_argument("--conversations", type=Path, help="a conversation on each line, for `everyday`")
    parser.add_argument("--questions", type=Path, help="JSON lines of say and answers, for `doubt` and `sources`")
    parser.add_argument("--documents", type=Path, metavar="FOLDER", help="Markdown files, for `sources`")
    parser.add_argument("--voicebench", type=Path, metavar="FOLDER", help="questions for `rewind`")
    parser.add_argument("--sounds", type=Path, metavar="FOLDER", help="WAV files for `noise`")
    parser.add_argument("--peer", action="append", metavar="COMMAND", help="another assistant, for `meter`")
    parser.add_argument("--echo-db", type=float, help="how loud the speaker is in the microphone, for `meter`")
    parser.add_argument("--out", type=Path, help="default: results/PROFILE-COMMIT")
    options = parser.parse_args()
    if unknown := set(options.experiments) - set(EXPERIMENTS):
        parser.error(f"no experiment is called {unknown.pop()}; choose from {', '.join(EXPERIMENTS)}")
    if options.runs is None:
        options.runs = 1 if options.quick else 5
    if min(options.runs, options.every) < 1:
        parser.error("--runs and --every must be at least 1")
    return options


def _as_flags(options: argparse.Namespace) -> str:
    """Those that shape the results. They get published, so a path keeps only its end."""
    flags = []
    for key, given in vars(options).items():
        if not given or key in ("experiments", "tables", "out") or (key, given) == ("every", 1):
            continue
        for value in given if isinstance(given, list) else [given]:
            shown = Path(*value.parts[-2:]) if isinstance(value, Path) else value
            flags.append(f"--{key}" if value is True else f"--{key} {shown}")
    return " ".join(flags)


def _chosen(options: argparse.Namespace) -> list[str]:
    if options.tables:
        return list(dict.fromkeys(table["experiment"] for table in LAYOUT["table"]))
    return options.experiments or (QUICK if options.quick else list(PORTABLE))


def _claim(folder: Path, about: dict[str, str]) -> None:
    """Resuming must not mix trials from different set-ups."""
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / "environment.json"
    if file.exists() and json.loads(file.read_text()) != about:
        raise BadInput(f"{folder} holds results from other options, code or hardware; choose another --out")
    file.write_text(json.dumps(about))


def main() -> None:
    options, about = _options(), report.environment()
    about["options"] = _as_flags(options)
    options.out = options.out or Path("results") / f"{options.profile}-{about['commit']}"
    _claim(options.out, about)
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FASTVOICE_HOME"] = scratch  # away from the user's settings, timers and daemon
        for name in _chosen(options):
            bench = Bench(options, name, Path(scratch))
            uvloop.run(EXPERIMENTS[name].measure(bench))
            results[name] = EXPERIMENTS[name], bench.rows
            text = report.write(options.out, about, results)
    print(text, f"Written to {options.out}", sep="\n")


if __name__ == "__main__":
    logging.getLogger("fastvoice.models").addHandler(logging.StreamHandler())
    logging.getLogger("fastvoice.models").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that what it started is stopped too
    try:
        main()
    except FastVoiceError as error:
        print(f"benchmarks: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)
    except KeyboardInterrupt:
        sys.exit("benchmarks: interrupted; the same command resumes")
