"""Refuse a bad setting, and suggest a good one."""

import difflib
from collections.abc import Collection, Iterable
from typing import Any

from msgspec import inspect

from fastvoice.config.tables import flatten
from stages.support.errors import BadInput


def nearest(given: object, options: Iterable[str]) -> str:
    return difflib.get_close_matches(str(given)[:100], list(options), n=1, cutoff=0)[0]


def check(value: Any, kind: inspect.Type, key: str, known: Collection[str]) -> None:
    """msgspec would refuse the same values, but could not suggest a valid one."""
    if isinstance(kind, inspect.StructType) and isinstance(value, dict):
        _check_table(value, kind, f"{key}." if key else "", known)
    elif isinstance(kind, inspect.DictType) and isinstance(value, dict):
        for name, item in value.items():
            check(item, kind.value_type, f"{key}.{name}", known)
    elif isinstance(kind, inspect.ListType) and isinstance(value, list):
        for item in value:
            check(item, kind.item_type, f"each of {key}", known)
    elif expected := _expected(value, kind):
        raise BadInput(f"bad value {repr(value)[:60]} for {key}: {expected}")


def _check_table(table: dict[str, Any], kind: inspect.StructType, prefix: str, known: Collection[str]) -> None:
    fields = {field.name: field for field in kind.fields}
    for name, value in table.items():
        if name not in fields:
            options = {*known, *(prefix + field for field in fields)}
            given = next(flatten({prefix + name: value}), (prefix + name,))[0]
            moved = [key for key in sorted(options) if key.endswith(f".{given.rpartition('.')[2]}")]
            raise BadInput(f"unknown setting {given}; did you mean {nearest(given, moved or options)}?")
        check(value, fields[name].type, prefix + name, known)
    if missing := [name for name, field in fields.items() if field.required and name not in table]:
        raise BadInput(f"{prefix}{missing[0]} is required")


def _expected(value: Any, kind: inspect.Type) -> str:
    """What `value` should have been, or nothing if it will do."""
    match kind:
        case inspect.LiteralType(values=options):
            names = list(map(str, options))
            return "" if value in names else f"did you mean {nearest(value, names)!r}? Choose from {', '.join(names)}"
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
