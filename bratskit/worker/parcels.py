"""Passing records between processes: JSON, with each image or array in a file beside it."""

import uuid
from collections.abc import Mapping
from dataclasses import is_dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from bratskit.base.records import from_plain, to_plain
from bratskit.formats import json_with_images

_RECORD = "bratskit_record"


def pack(content: Any, folder: Path) -> str:
    def keep(array: np.ndarray) -> str:
        name = f"{uuid.uuid4().hex}.npy"
        np.save(folder / name, array)
        return name

    return json_with_images.dumps(_tagged(content), keep)


def unpack(text: str, folder: Path) -> Any:
    """Deletes each array's file once it is read."""

    def fetch(name: str) -> np.ndarray:
        array = np.load(folder / name)
        (folder / name).unlink()
        return array

    return _untagged(json_with_images.loads(text, fetch))


def _tagged(value: Any) -> Any:
    """Each outermost record says what it is. Its own type then says what is inside it."""
    if is_dataclass(value):
        kind = type(value)
        return {_RECORD: f"{kind.__module__}:{kind.__qualname__}", "fields": to_plain(value)}
    if isinstance(value, Mapping):
        return {key: _tagged(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_tagged(item) for item in value]
    return value


def _untagged(value: Any) -> Any:
    if isinstance(value, dict) and _RECORD in value:
        return from_plain(resolve_name(value[_RECORD]), value["fields"])
    if isinstance(value, dict):
        return {key: _untagged(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_untagged(item) for item in value]
    return value
