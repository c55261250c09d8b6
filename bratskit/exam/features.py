"""An exam's radiomic features."""

from bratskit.base.errors import BratsError
from bratskit.exam.exam import Exam
from bratskit.radiomics.features import study_features
from bratskit.radiomics.settings import REGIONS, FeatureSettings


def features_of(exam: Exam, settings: FeatureSettings) -> dict[str, float]:
    images = exam.require_sequences("Radiomics")
    volumes = exam.volumes_ml
    for region in settings.regions:
        if volumes[REGIONS[region]] is None:
            lacking = "T1ce" if volumes["core"] is None else "FLAIR or T2"
            raise BratsError(f"The region '{region}' is unknown in a study with no {lacking}.")
    return study_features(images, exam.labels, settings)
