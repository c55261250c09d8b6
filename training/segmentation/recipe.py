"""A recipe: one small TOML file that says how a network is fitted."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from bratskit.base.choices import Model
from bratskit.base.errors import BratsError
from bratskit.preprocessing.normalisation import Normalisation
from bratskit.segmentation.weights import NetworkSpec

RECIPES_FOLDER = Path(__file__).parents[1] / "recipes"


@dataclass(frozen=True)
class Augmentation:
    """Angles in degrees; `zoom` is the largest factor either way; the rest are chances for each patch."""

    rotation: float = 0
    tilt: float = 0
    zoom: float = 1
    mirror: bool = False
    warp: float = 0
    paste_lesion: float = 0
    leftover_skull: float = 0
    intensity: float = 0
    thick_slices: float = 0
    missing_sequence: float = 0


@dataclass(frozen=True)
class Recipe:
    network: NetworkSpec
    augmentation: Augmentation
    patch: list[int]
    batch: int
    patches_per_case: int
    epochs: float
    tumor_share: float
    shift_mm: float
    loss: str
    optimiser: str
    learning_rate: float
    weight_decay: float = 0
    average_last: float = 0
    validation_share: float = 0.2

    def __post_init__(self) -> None:
        multiple, dimensions = self.network.network.side_multiple, self.network.network.images.dimensions
        if len(self.patch) != dimensions or any(side % multiple for side in self.patch):
            raise ValueError(f"patch needs {dimensions} sides, each a multiple of {multiple}")
        if self.loss not in ("regions", "generalised") or self.optimiser not in ("adamw", "sgd"):
            raise ValueError("loss is 'regions' or 'generalised', and optimiser is 'adamw' or 'sgd'")


def load_recipe(name_or_file: str) -> Recipe:
    shipped = {path.stem: path for path in sorted(RECIPES_FOLDER.glob("*.toml"))}
    path = shipped.get(name_or_file, Path(name_or_file))
    if not path.is_file():
        raise BratsError(f"There is no recipe {name_or_file}. Give a TOML file or one of: {', '.join(shipped)}.")
    try:
        fields = tomllib.loads(path.read_text("utf-8-sig"))
        network = fields.pop("network")
        network |= {
            "architecture": Model(network["architecture"]),
            "widths": tuple(network["widths"]),
            "normalisation": Normalisation(network["normalisation"]),
        }
        return Recipe(NetworkSpec(**network), Augmentation(**fields.pop("augmentation", {})), **fields)
    except (KeyError, TypeError, ValueError) as error:
        raise BratsError(f"{path} is not a valid recipe: {error}.") from error
