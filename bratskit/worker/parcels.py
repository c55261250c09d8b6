"""Passing plain data that holds images between processes: JSON, with each image in a file beside it."""

import json
import uuid
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from bratskit.spatial.geometry import Grid


def pack(content: Any, folder: Path) -> str:
    def stored(image: sitk.Image) -> dict[str, Any]:
        name = f"{uuid.uuid4().hex}.npy"
        np.save(folder / name, sitk.GetArrayViewFromImage(image))
        return {"image_file": name, "affine": Grid.of(image).affine.tolist()}

    return json.dumps(content, default=stored)


def unpack(text: str, folder: Path) -> Any:
    """Deletes each image's file once it is read."""

    def restored(fields: dict[str, Any]) -> Any:
        if "image_file" not in fields:
            return fields
        voxels = np.load(folder / fields["image_file"])
        (folder / fields["image_file"]).unlink()
        return Grid(voxels.shape[2::-1], np.array(fields["affine"])).image(voxels)

    return json.loads(text, object_hook=restored)
