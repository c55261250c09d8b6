"""One DICOM file's pixels as grey values, in which more is brighter."""

import numpy as np
from pydicom.dataset import Dataset
from pydicom.encaps import generate_frames
from pydicom.uid import ExplicitVRLittleEndian, ImplicitVRLittleEndian, JPEGExtended12Bit

from bratskit.study.dicom.headers import Frame

_PIXEL_DATA_TAG = b"\xe0\x7f\x10\x00"
# How many bytes an element has before its value. The last four are the value's length.
_LEAD_BYTES: dict[str, int] = {ImplicitVRLittleEndian: 8, ExplicitVRLittleEndian: 12}
_WORD_BITS = 16


def plain_words(frame: Frame) -> np.ndarray | None:
    """The stored values of the frame's file, if they follow its header as uncompressed 16-bit grey values.

    Most scanners write that form. pydicom would parse the whole header once more to reach them.
    """
    lead_bytes = _LEAD_BYTES.get(frame.transfer_syntax)
    unused_bits = _WORD_BITS - int(frame.number("BitsStored"))
    is_grey = frame.text("PhotometricInterpretation") == "MONOCHROME2" and frame.number("SamplesPerPixel") == 1
    is_words = frame.number("BitsAllocated") == _WORD_BITS and 0 <= unused_bits < _WORD_BITS
    word_type = {0: "<u2", 1: "<i2"}.get(int(frame.number("PixelRepresentation", -1)))
    if not (lead_bytes and is_grey and is_words and word_type):
        return None
    with frame.path.open("rb") as stream:
        stream.seek(frame.header_bytes)
        content = stream.read()
    count = int(frame.number("Rows") * frame.number("Columns") * frame.number("NumberOfFrames", 1))
    stated_bytes = int.from_bytes(content[lead_bytes - 4 : lead_bytes], "little")
    if not content.startswith(_PIXEL_DATA_TAG) or stated_bytes != 2 * count:
        return None
    words = np.frombuffer(content, word_type, count, lead_bytes)
    # The unused bits may hold anything, and a negative number needs its sign in them.
    return words << unused_bits >> unused_bits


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
