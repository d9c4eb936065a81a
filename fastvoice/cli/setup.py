"""models, devices and doctor."""

from argparse import Namespace

from fastvoice.cli import diagnosis
from fastvoice.cli.arguments import configuration
from fastvoice.cli.output import printable, show_json, show_table
from fastvoice.models import is_local, prepare, reader_needed
from fastvoice.models.conversion import remove_conversions
from fastvoice.models.removal import remove_download
from stages.sound.devices import list_devices
from stages.support.errors import BadInput, FastVoiceError


def _remove(name: str, as_json: bool) -> None:
    """A file of the user's own stays. Only what was made from it goes."""
    if not any([remove_download(name), remove_conversions(name)]):
        raise BadInput(f"no model called {name} is stored; `fastvoice models list` names the configured ones")
    if as_json:
        show_json({"name": name, "cached": False})


def models(arguments: Namespace) -> None:
    if bool(arguments.name) != (arguments.action == "remove"):
        raise BadInput("`models remove` takes a model's name; pull and list take none, but follow --profile and --llm")
    if arguments.name:
        _remove(arguments.name, arguments.json)
        return
    configured = configuration(arguments)
    settings = configured.settings
    names = {
        "stt": settings.stt.model,
        "llm": "" if settings.llm.url else settings.llm.model,
        "voice": settings.tts.voice,
        "turn": settings.turn.model,
        "tools": settings.tools.model if settings.tools.enabled else "",
        "reader": reader_needed(settings),
    }
    if arguments.action == "pull":
        names |= {kind: name for kind, name in prepare(configured, retry=True).models.items() if names[kind]}
    rows = [{"kind": kind, "name": name, "cached": is_local(name)} for kind, name in names.items() if name]
    if arguments.json:
        for row in rows:
            show_json(row)
    else:
        show_table((row["kind"], row["name"], "cached" if row["cached"] else "not downloaded") for row in rows)


def devices(arguments: Namespace) -> None:
    configuration(arguments)
    if not (found := list_devices()):
        raise FastVoiceError("no sound device was found; connect one, or set audio.device=none")
    if arguments.json:
        for device in found:
            show_json({key: value for key, value in device._asdict().items() if key != "number"})
    else:
        show_table(
            (device.direction, device.name, f"{device.rate_hz} Hz", "default" * device.default) for device in found
        )


def doctor(arguments: Namespace) -> None:
    failed = []
    for finding in diagnosis.examine(configuration(arguments)):
        failed += [finding.check] * (finding.verdict == "failed")
        if arguments.json:
            show_json(finding._asdict())
        else:
            print(printable(f"{finding.verdict:8} {finding.check:11} {finding.detail}"))
    if failed:
        raise FastVoiceError(f"these checks failed: {', '.join(failed)}")
