"""Running a user's own parameter file through pyradiomics itself."""

import logging
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from bratskit.base.errors import BratsError, one_line


class PyradiomicsExtractor:
    def __init__(self, params: Path) -> None:
        try:
            from radiomics.featureextractor import RadiomicsFeatureExtractor
        except ImportError as error:
            raise BratsError(
                "A parameter file needs pyradiomics. Install Slicer's Radiomics extension or, in a clone of bratskit, "
                "run: bash .ci/install-pyradiomics"
            ) from error
        for name in ("radiomics", "pykwalify"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self._extractor = RadiomicsFeatureExtractor(str(params))
        except Exception as error:  # Its YAML and schema libraries share no base class.
            raise BratsError(f"{params} is not a valid pyradiomics parameter file: {one_line(error)[:300]}") from error

    def __call__(self, image: sitk.Image, mask: sitk.Image) -> dict[str, float]:
        """The features of the mask's 1s, or none where pyradiomics finds the region too small."""
        try:
            found = self._extractor.execute(image, mask, label=1)
        except ValueError as error:
            if not any(
                word in str(error) for word in ("No labels found", "not present", "mask only", "too few", "too small")
            ):
                raise BratsError(f"pyradiomics failed: {one_line(error)}") from error
            return {}
        return {name: float(np.real(value)) for name, value in found.items() if not name.startswith("diagnostics")}
