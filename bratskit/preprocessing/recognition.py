"""Loading a study with the appearance model at hand, for the images whose names and headers are silent."""

import SimpleITK as sitk

from bratskit.study import loading
from bratskit.study.sequences import Sequence
from bratskit.study.study import Location, Study


def load_study(location: Location | None = None, **named: Location | None) -> Study:
    """Read a study, and recognise its sequences by their names, their headers and, failing those, their looks.

    Args:
        location: A folder, a zip, a DICOMDIR, a four-channel file, or one sequence's file.
        named: `flair`, `t1`, `t1ce` and `t2` each name an image file, a DICOM series by its folder or one of its
            files, or a series of `location` by its id. They take the place of `location`, or settle what is
            ambiguous in it.

    Raises:
        BratsError: Where the study cannot be read, or its roles are ambiguous. Its `choices` then hold the ids.

    Example:
        >>> study = bratskit.load_study("demo/synthetic-study")
        >>> [sequence.display_name for sequence in study.images]
        ['FLAIR', 'T1', 'T1ce', 'T2']
    """
    return loading.load_study(location, appearance=appearance_of, **named)


def appearance_of(image: sitk.Image) -> dict[Sequence, float]:
    """The log-odds that one image, with or without its skull, is each sequence."""
    # Most studies are settled by their text, and need not load these.
    from bratskit.preprocessing.appearance import AppearanceSampler, sequence_logits
    from bratskit.preprocessing.prepare import prepare

    prepared = prepare(Study({Sequence.FLAIR: image}), trust_roles=True)
    features = AppearanceSampler(prepared.brain).features(prepared.voxels[Sequence.FLAIR])
    return dict(zip(Sequence, sequence_logits(features).tolist(), strict=True))
