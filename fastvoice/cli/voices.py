"""voices: list them, or hear one."""

import re
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from fastvoice import config
from fastvoice.cli.arguments import configuration
from fastvoice.cli.output import show_json, show_table
from fastvoice.models import is_local, kokoro
from fastvoice.storage import paths
from stages.support.errors import BadInput

_PIPER_LOCALE = re.compile(r"[a-z]{2,3}_[A-Z]{2}(?=-)")


class Listed(NamedTuple):
    name: str
    engine: str
    accent: str
    downloaded: bool
    configured: bool


def voices(arguments: Namespace) -> None:
    catalogue = config.read_toml(paths.DATA / "voices.toml")
    if arguments.name is not None:
        _speak_sample(arguments, catalogue["sample"])
    elif arguments.out:
        raise BadInput("--out needs a voice to hear, as in `fastvoice voices NAME --out WAV`")
    else:
        _list(arguments, catalogue)


def _speak_sample(arguments: Namespace, sample: str) -> None:
    if arguments.name.startswith(kokoro.PREFIX):
        kokoro.check_name(arguments.name)  # before `say` looks for a speaker
    from fastvoice.cli.speech import say  # slow to import, and the list does not need it

    say(Namespace(**vars(arguments) | {"voice": arguments.name, "text": sample}))


def _list(arguments: Namespace, catalogue: config.Table) -> None:
    configured = configuration(arguments).settings.tts.voice
    names = dict.fromkeys([*catalogue["piper"], *kokoro.NAMES, configured])
    rows = [_describe(name, catalogue["accents"], name == configured) for name in names]
    if arguments.json:
        for row in rows:
            show_json(row._asdict())
    else:
        show_table(map(_cells, rows))


def _describe(name: str, accents: dict[str, str], configured: bool) -> Listed:
    if name.startswith(kokoro.PREFIX):
        accent = accents[kokoro.locale(name)] if name in kokoro.NAMES else ""
        return Listed(name, "kokoro", accent, kokoro.is_downloaded(name), configured)
    match = _PIPER_LOCALE.match(Path(name).name)
    locale = match[0] if match else ""
    return Listed(name, "piper", accents.get(locale, locale), is_local(name), configured)


def _cells(row: Listed) -> list[str]:
    state = "downloaded" if row.downloaded else "not downloaded"
    return [row.name, row.engine, row.accent, state, "configured" if row.configured else ""]
