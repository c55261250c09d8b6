import logging

import pytest


def reference_extractor(**settings):
    module = pytest.importorskip("radiomics.featureextractor", reason="needs pyradiomics, which .ci/run installs")
    logging.getLogger("radiomics").setLevel(logging.CRITICAL)
    extractor = module.RadiomicsFeatureExtractor(additionalInfo=False, minimumROIDimensions=1, **settings)
    extractor.disableAllFeatures()
    for name in ("shape", "firstorder", "glcm", "glrlm"):
        extractor.enableFeatureClassByName(name)
    return extractor
