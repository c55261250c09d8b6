"""Pictures as files."""

from io import BytesIO

from PIL import Image


def jpeg(picture: Image.Image) -> bytes:
    """With colour at full resolution, or thin outlines would smear."""
    encoded = BytesIO()
    picture.save(encoded, "JPEG", quality=90, subsampling=0)
    return encoded.getvalue()
