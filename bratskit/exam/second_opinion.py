"""Running the other network on an exam, so that their disagreement can guide the review."""

import SimpleITK as sitk

from bratskit.base.choices import Device, Model
from bratskit.exam.exam import Exam
from bratskit.segmentation.probabilities import probability_image
from bratskit.segmentation.segmenter import Segmenter
from bratskit.study.study import Study


def second_opinion(exam: Exam, device: Device | str = Device.AUTO) -> sitk.Image:
    """The probabilities of the network that did not make the exam's mask."""
    images = exam.require_sequences("A second opinion")
    other = Model.UNET2D if exam.run.model in (Model.UNET3D, Model.ENSEMBLE) else Model.UNET3D
    second = Segmenter(other, device, trust_roles=True).segment(Study(images))
    return probability_image(second.probabilities, second.prepared.grid)
