"""A recipe: one small TOML file that says how a network is fitted."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from bratskit.base.choices import Model
from bratskit.base.errors import BratsError
from bratskit.preprocessing.normalisation import Normalisation
from bratskit.segmentation.weights import NetworkSpec
from training.segmentation.losses import LossName
from training.segmentation.optimisers import OptimiserName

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
    # A patch that is neither turned nor zoomed stays as sharp as the studies that the network will be given.
    unresampled: float = 0
    small_lesions: float = 0
    no_enhancement: float = 0
    tumor_contrast: float = 0
    bias_field: float = 0
    misalignment: float = 0
    partial_coverage: float = 0


@dataclass(frozen=True)
class Recipe:
    """How a network is fitted.

    Attributes:
        patch: Its sides in mm: three for a 3D network, two for a 2D one.
        batch: Patches in one step.
        patches_per_case: Patches for each case in one epoch.
        tumor_share: The share of patches that are centred in a tumor.
        shift_mm: The spread of a patch's centre around the chosen voxel.
        average_last: The last share of the run, over which the weights are averaged.
        slices_per_patch: Slices, 4 mm apart, that a 2D network takes from each patch.
        outline_weight: How often a case with only an outline is drawn, against one with the tumor's parts.
        temperature: The logits are divided by this when the weights are saved, to calibrate the probabilities.
        frozen_statistics: Whether the batch normalisations keep the means and variances that they start with.
    """

    network: NetworkSpec
    augmentation: Augmentation
    patch: list[int]
    batch: int
    patches_per_case: int
    epochs: float
    tumor_share: float
    shift_mm: float
    loss: LossName
    optimiser: OptimiserName
    learning_rate: float
    weight_decay: float = 0
    average_last: float = 0
    validation_share: float = 0.2
    slices_per_patch: int = 1
    outline_weight: float = 1
    temperature: float = 1
    frozen_statistics: bool = False

    def __post_init__(self) -> None:
        multiple = self.network.network.side_multiple
        dimensions = self.network.network.images.dimensions
        if len(self.patch) != dimensions or any(side % multiple for side in self.patch):
            raise ValueError(f"patch needs {dimensions} sides, each a multiple of {multiple}")


def load_recipe(name_or_file: str) -> Recipe:
    """A shipped recipe by its name, or a TOML file."""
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
        fields["loss"] = LossName(fields["loss"])
        fields["optimiser"] = OptimiserName(fields["optimiser"])
        return Recipe(NetworkSpec(**network), Augmentation(**fields.pop("augmentation", {})), **fields)
    except (KeyError, TypeError, ValueError) as error:
        raise BratsError(f"{path} is not a valid recipe: {error}.") from error
