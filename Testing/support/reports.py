"""Exams with tumors of known shape, and reports read back as text."""

import html
import re
from dataclasses import replace
from io import BytesIO

import numpy as np
import pypdf

from bratskit.analysis.focus import tumor_focus
from bratskit.spatial.geometry import Grid
from Testing.support.grids import ellipsoid


def with_balls(exam, *balls):
    """The exam with another tumor. Each ball is a label, a radius and an offset from the exam's own tumor, in mm."""
    grid = Grid.of(exam.labels)
    centre = tumor_focus(exam.original).round()
    voxels = np.zeros(grid.shape, np.uint8)
    for label, radius_mm, offset in balls:
        voxels[ellipsoid(grid, radius_mm, centre + offset)] = label
    return replace(exam, labels=grid.image(voxels))


def html_text(page):
    """What a browser shows, on one line."""
    body = page[page.index("<body>") :]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def pdf_pages(pdf):
    """Each page's text, on one line."""
    return [" ".join(page.extract_text().split()) for page in pypdf.PdfReader(BytesIO(pdf)).pages]


def unspaced(text):
    """For comparisons across a PDF's line breaks."""
    return re.sub(r"[\s\-\xad]", "", text)
