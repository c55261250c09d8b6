"""JSON for plain data that holds images and arrays. The caller says where their numbers are kept."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import SimpleITK as sitk

from bratskit.spatial.geometry import Grid


def dumps(content: Any, keep: Callable[[np.ndarray], str], indent: int | None = None) -> str:
    """`keep` stores an array, and returns the name to find it by."""

    def reference(value: sitk.Image | np.ndarray) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            return {"array": keep(value)}
        return {"array": keep(sitk.GetArrayViewFromImage(value)), "affine": Grid.of(value).affine.tolist()}

    return json.dumps(content, default=reference, indent=indent)


def dumps_apart(content: Any, indent: int | None = None) -> tuple[str, dict[str, np.ndarray]]:
    """The JSON, and its arrays by the names that it gives them."""
    arrays: dict[str, np.ndarray] = {}

    def keep(array: np.ndarray) -> str:
        name = str(len(arrays))
        arrays[name] = array.copy()
        return name

    return dumps(content, keep, indent), arrays


def loads(text: str | bytes, fetch: Callable[[str], np.ndarray]) -> Any:
    def restored(fields: dict[str, Any]) -> Any:
        if "array" not in fields or not set(fields) <= {"array", "affine"}:
            return fields
        array = fetch(fields["array"])
        if "affine" not in fields:
            return array
        return Grid(array.shape[2::-1], np.array(fields["affine"])).image(array)

    return json.loads(text, object_hook=restored)
