import SimpleITK as sitk

from bratskit.base.choices import Device, Model
from bratskit.base.errors import BratsError
from bratskit.segmentation.segmenter import Segmenter
from bratskit.segmentation.stored import StoredResult, probability_image
from bratskit.study.study import Study


def second_opinion(result: StoredResult, device: Device | str = Device.AUTO) -> sitk.Image:
    """The probabilities of the network that did not make the result."""
    if not result.sequences:
        raise BratsError("A second opinion needs the aligned images. Segment with --keep-aligned.")
    other = Model.UNET3D if result.summary["model"] == Model.UNET2D else Model.UNET2D
    second = Segmenter(other, device, trust_roles=True).segment(Study(result.sequences))
    return probability_image(second.probabilities, second.prepared.grid)
