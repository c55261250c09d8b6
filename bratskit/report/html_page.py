"""A report as one HTML page that needs no other file."""

import base64
from pathlib import Path

import jinja2

from bratskit.report.blocks import Document


def html_of(document: Document) -> str:
    """Every text is escaped, and every picture is part of the page."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment.get_template("report.html").render(document=document)
