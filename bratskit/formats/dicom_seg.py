"""DICOM Segmentation, through highdicom."""

import warnings

import highdicom as hd
import numpy as np
from pydicom.dataset import Dataset
from pydicom.sr.codedict import codes

from bratskit import __version__
from bratskit.formats.dicom_source import SourceSeries
from bratskit.segmentation.labels import BRAIN, CATEGORY, Code, Label

SERIES_DESCRIPTION = "Glioma segments (research use only)"

# highdicom's warnings about malformed values quote the patient's name.
warnings.filterwarnings("ignore", module="highdicom")


def _concept(code: Code) -> hd.sr.CodedConcept:
    return hd.sr.CodedConcept(code.value, code.scheme, code.meaning)


def dicom_seg(source: SourceSeries, labels: list[Label], model: str, is_edited: bool) -> Dataset:
    algorithm = hd.AlgorithmIdentificationSequence(f"bratskit {model}", codes.DCM.ArtificialIntelligence, __version__)
    descriptions = [
        hd.seg.SegmentDescription(
            number,
            label.display_name,
            _concept(CATEGORY),
            _concept(label.code),
            "SEMIAUTOMATIC" if is_edited else "AUTOMATIC",
            algorithm,
            anatomic_regions=[_concept(BRAIN)],
            display_color=hd.color.CIELabColor.from_rgb(*label.colour),
        )
        for number, label in enumerate(labels, 1)
    ]
    numbers = np.zeros(max(Label) + 1, np.uint8)
    numbers[labels] = np.arange(1, len(labels) + 1)
    # highdicom wants the slices in the order of the source's own frames.
    order = np.argsort([frame.index for frame in source.frames], kind="stable")
    headers = list({id(source.headers[z]): source.headers[z] for z in order}.values())
    planes = [hd.PlanePositionSequence("PATIENT", source.frames[z].numbers("ImagePositionPatient")) for z in order]
    return hd.seg.Segmentation(
        headers,
        numbers[source.labels[order]],
        "BINARY",
        descriptions,
        series_instance_uid=hd.UID(),
        series_number=9001,
        sop_instance_uid=hd.UID(),
        instance_number=1,
        manufacturer="bratskit",
        manufacturer_model_name="bratskit",
        software_versions=__version__,
        device_serial_number="0",
        series_description=SERIES_DESCRIPTION,
        specific_character_set="ISO_IR 192",
        plane_positions=planes,
    )
