"""One DICOM file's pixels as grey values, in which more is brighter."""

import numpy as np
from pydicom.dataset import Dataset
from pydicom.encaps import generate_frames
from pydicom.uid import JPEGExtended12Bit


def grey_values(dataset: Dataset) -> np.ndarray:
    """The stored values (rows, columns), or (frames, rows, columns), before any rescaling."""
    if dataset.SamplesPerPixel != 1:
        raise ValueError("the image is in colour")
    if dataset.file_meta.TransferSyntaxUID == JPEGExtended12Bit and dataset.BitsStored > 8:
        frames = generate_frames(dataset.PixelData, number_of_frames=int(dataset.get("NumberOfFrames") or 1))
        pixels = np.stack([_decode_12_bit_jpeg(frame, dataset.Rows, dataset.Columns) for frame in frames])
    else:
        pixels = dataset.pixel_array
    if dataset.PhotometricInterpretation == "MONOCHROME1":
        darkest = -1 if dataset.PixelRepresentation else 2**dataset.BitsStored - 1
        return np.subtract(darkest, pixels, dtype=np.float32)
    return pixels


def _decode_12_bit_jpeg(content: bytes, rows: int, columns: int) -> np.ndarray:
    """pydicom leaves this form to a decoder under the GPL, though GDCM reads it when told of the 12 bits."""
    import gdcm

    fragment = gdcm.Fragment()
    fragment.SetByteStringValue(content)
    fragments = gdcm.SequenceOfFragments.New()
    fragments.AddFragment(fragment)
    element = gdcm.DataElement(gdcm.Tag(0x7FE0, 0x0010))
    element.SetValue(fragments.__ref__())

    image = gdcm.Image()
    image.SetNumberOfDimensions(2)
    image.SetDimensions((columns, rows, 1))
    image.SetDataElement(element)
    image.SetPhotometricInterpretation(gdcm.PhotometricInterpretation(gdcm.PhotometricInterpretation.MONOCHROME2))
    image.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.JPEGExtendedProcess2_4))
    # One unsigned sample, with 12 bits allocated and stored.
    image.SetPixelFormat(gdcm.PixelFormat(1, 12, 12, 11, 0))
    # GDCM's binding hands bytes over as text.
    decoded = image.GetBuffer().encode("utf-8", "surrogateescape")
    return np.frombuffer(decoded, np.uint16).reshape(rows, columns)
