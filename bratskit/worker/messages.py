"""Records that pass between Slicer and the worker."""

from dataclasses import dataclass, field
from pathlib import Path

import SimpleITK as sitk

from bratskit.base.choices import Device, Model
from bratskit.study.dicom.link import DicomLink
from bratskit.study.sequences import Sequence


@dataclass(frozen=True)
class RunOptions:
    """The arguments of `Segmenter` that the panel offers."""

    model: Model
    device: Device
    weights: str
    bias_correction: bool
    trust_roles: bool


@dataclass(frozen=True)
class DeviceInUse:
    """`note` says why it is the CPU, where a GPU was wanted."""

    device: Device
    note: str | None = None


@dataclass(frozen=True)
class Provenance:
    """What was learnt of a study when its files were read. A scene keeps it, so it names no patient."""

    sources: dict[Sequence, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    link: DicomLink | None = None
    age_years: float | None = None


@dataclass(frozen=True)
class LoadedStudy:
    """`unused` names the other images of its folder. They may be file names, so they are shown and never stored."""

    images: dict[Sequence, sitk.Image]
    provenance: Provenance
    unused: tuple[str, ...]


@dataclass(frozen=True)
class SceneStudy:
    """Volumes of a scene. `dicom_files` are those of any that came through Slicer's DICOM database."""

    images: dict[Sequence, sitk.Image]
    provenance: Provenance
    dicom_files: dict[Sequence, list[Path]]
