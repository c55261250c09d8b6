"""Typed records as plain data for JSON, and back. Slicer's own process has no library for this."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import date
from enum import Enum, StrEnum
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints


def to_plain(value: Any) -> Any:
    """Dataclasses become dicts, and enums their names. Images and arrays stay as they are."""
    if is_dataclass(value):
        return {field.name: to_plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, StrEnum | date | Path):
        return str(value)
    if isinstance(value, Enum):
        return value.name.lower()
    if isinstance(value, Mapping):
        return {to_plain(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [to_plain(item) for item in value]
    return value


def from_plain[Record](kind: type[Record], plain: Any) -> Record:
    """The inverse of `to_plain`. Keys that the record lacks are passed over, and missing ones take their defaults.

    Raises KeyError, TypeError, ValueError or AttributeError for data of another shape.
    """
    return _restored(kind, plain)


@cache
def _field_types(kind: type) -> dict[str, Any]:
    if not is_dataclass(kind):
        return {}
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind) if field.init}


def _restored(kind: Any, plain: Any) -> Any:
    origin = get_origin(kind)
    arguments = get_args(kind)
    if origin in (UnionType, Union):
        members = [member for member in arguments if member is not NoneType]
        return plain if plain is None or len(members) > 1 else _restored(members[0], plain)
    if origin in (dict, Mapping):
        return {_restored(arguments[0], key): _restored(arguments[1], item) for key, item in plain.items()}
    if origin is tuple and arguments[-1] is not Ellipsis:
        return tuple(_restored(member, item) for member, item in zip(arguments, plain, strict=True))
    if origin in (tuple, list):
        return origin(_restored(arguments[0], item) for item in plain)
    if origin:
        return plain
    if issubclass(kind, StrEnum | Path | float):
        return kind(plain)
    if issubclass(kind, Enum):
        return kind[plain.upper()]
    if kind is date:
        return date.fromisoformat(plain)
    if types := _field_types(kind):
        return kind(**{name: _restored(types[name], item) for name, item in plain.items() if name in types})
    return plain
