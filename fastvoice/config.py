"""Settings come from the defaults, then the profile, then the user's file, then flags."""

import codecs
import difflib
import platform
import re
import sys
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from fastvoice import paths
from stages.errors import BadInput
from stages.settings import Settings

APPLE_SILICON = sys.platform == "darwin" and platform.machine() == "arm64"
LARGEST_FILE_BYTES = 1 << 20

Table = dict[str, Any]
S = TypeVar("S", bound=msgspec.Struct)


@dataclass(frozen=True)
class Config:
    settings: Settings
    chosen: Table  # what the user set, by file or flag
    flags: Table


def load(file: Path | None = None, flags: Table | None = None) -> Config:
    flags = flags or {}
    default_file = paths.config_file()
    own = read_toml(file or default_file) if file or default_file.exists() else {}
    chosen = merge(own, flags)
    defaults = read_toml(paths.DATA / "defaults.toml")
    table = merge(defaults, profile(chosen.get("profile", defaults["profile"])), chosen)
    _check(table, inspect.type_info(Settings), "")
    settings = msgspec.convert(table, Settings)
    for name, server in settings.tools.servers.items():
        if bool(server.command) == bool(server.url):
            raise BadInput(f"tools.servers.{name} needs either a command or a url")
    return Config(settings, chosen, merge(own, flags) if file else flags)


def profile(name: object) -> Table:
    known = sorted(file.stem for file in (paths.DATA / "profiles").glob("*.toml"))
    if name not in known:
        raise BadInput(
            f"unknown profile {name!r}; did you mean {_nearest(name, known)!r}? Profiles: {', '.join(known)}"
        )
    table = read_toml(paths.DATA / "profiles" / f"{name}.toml")
    on_mac = table.pop("apple_silicon", {})
    return merge(table, on_mac) if APPLE_SILICON else table


def read_toml(file: Path) -> Table:
    try:
        with file.open("rb") as stream:
            raw = stream.read(LARGEST_FILE_BYTES + 1)
        if len(raw) > LARGEST_FILE_BYTES:
            raise BadInput(f"{file} is larger than 1 MB, so it is no configuration file")
        text = raw.decode("utf-16" if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
        return tomllib.loads(re.sub(r"\r\n?", "\n", text))
    except OSError as error:
        raise BadInput(f"cannot read {file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{file} is not UTF-8 text (byte {error.start}); save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{file} is not valid TOML: {error}") from error


def parse_assignments(assignments: Iterable[str]) -> Table:
    """`section.key=value`, where a value is TOML, or for a text setting needs no quotes."""
    defaults, values = dict(flatten(read_toml(paths.DATA / "defaults.toml"))), {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not key:
            raise BadInput(f"--set takes section.key=value, not {assignment!r}")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            value = text
        values[key] = text if isinstance(defaults.get(key), str) and not isinstance(value, str) else value
    return nest(values)


def nest(dotted: Table) -> Table:
    table: Table = {}
    for key, value in dotted.items():
        for part in reversed(key.split(".")):
            value = {part: value}
        table = merge(table, value)
    return table


def flatten(table: Table, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else [(f"{prefix}{key}", value)]


def merge(*tables: Table) -> Table:
    merged: Table = {}
    for table in tables:
        for key, value in table.items():
            both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merge(merged[key], value) if both_tables else value
    return merged


def changed(settings: S, dotted: Table) -> S:
    return msgspec.convert(merge(msgspec.to_builtins(settings), nest(dotted)), type(settings))


def _nearest(given: object, options: Iterable[str]) -> str:
    return difflib.get_close_matches(str(given)[:100], list(options), n=1, cutoff=0)[0]


def _check(value: Any, kind: inspect.Type, key: str) -> None:
    """msgspec would refuse the same values, but could not suggest a valid one."""
    if isinstance(kind, inspect.StructType) and isinstance(value, dict):
        _check_table(value, kind, f"{key}." if key else "")
    elif isinstance(kind, inspect.DictType) and isinstance(value, dict):
        for name, item in value.items():
            _check(item, kind.value_type, f"{key}.{name}")
    elif isinstance(kind, inspect.ListType) and isinstance(value, list):
        for item in value:
            _check(item, kind.item_type, f"each of {key}")
    elif expected := _expected(value, kind):
        raise BadInput(f"bad value {repr(value)[:60]} for {key}: {expected}")


def _check_table(table: Table, kind: inspect.StructType, prefix: str) -> None:
    fields = {field.name: field for field in kind.fields}
    for name, value in table.items():
        if name not in fields:
            known = {*dict(flatten(read_toml(paths.DATA / "defaults.toml"))), *(prefix + field for field in fields)}
            given = next(flatten({prefix + name: value}), (prefix + name,))[0]
            moved = [key for key in sorted(known) if key.endswith(f".{given.rpartition('.')[2]}")]
            raise BadInput(f"unknown setting {given}; did you mean {_nearest(given, moved or known)}?")
        _check(value, fields[name].type, prefix + name)
    if missing := [name for name, field in fields.items() if field.required and name not in table]:
        raise BadInput(f"{prefix}{missing[0]} is required")


def _expected(value: Any, kind: inspect.Type) -> str:
    """What `value` should have been, or nothing if it will do."""
    match kind:
        case inspect.LiteralType(values=options):
            names = list(map(str, options))
            return "" if value in names else f"did you mean {_nearest(value, names)!r}? Choose from {', '.join(names)}"
        case inspect.BoolType():
            return "" if isinstance(value, bool) else "expected true or false"
        case inspect.StrType():
            longest = kind.max_length or 4096
            fits = isinstance(value, str) and (kind.min_length or 0) <= len(value) <= longest and "\0" not in value
            return "" if fits else f"expected text of {kind.min_length or 0} to {longest} characters"
        case inspect.IntType() | inspect.FloatType():
            whole = isinstance(kind, inspect.IntType)
            fits = type(value) in ((int,) if whole else (int, float)) and kind.ge <= value <= kind.le
            return "" if fits else f"expected a {'whole ' * whole}number from {kind.ge} to {kind.le}"
    return "expected a list" if isinstance(kind, inspect.ListType) else "expected a table"
