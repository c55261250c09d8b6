"""Filling and reading Qt controls."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from bratskit.base.choices import Basis, Resection
from BratsSegmenterLib.scene.geometry import Node
from BratsSegmenterLib.scene.patient import patient_of, set_patient

_TALLEST_ROWS_PX = 240
_FRAME_AND_SCROLL_BAR_PX = 28


def load_ui(path: str | Path, layout: Any) -> Any:
    """Add a .ui file's widget to a layout, and return its children by name."""
    widget = slicer.util.loadUI(str(path))
    layout.addWidget(widget)
    children = slicer.util.childWidgetVariables(widget)
    for child in vars(children).values():
        if isinstance(child, slicer.qMRMLNodeComboBox):
            child.setMRMLScene(slicer.mrmlScene)
    return children


def fill_combo(combo: Any, choices: dict[Any, str]) -> None:
    combo.clear()
    for value, text in choices.items():
        combo.addItem(text, str(value))


def select(combo: Any, value: Any) -> None:
    combo.setCurrentIndex(combo.findData(str(value)))


def fill_checklist(view: Any, items: Iterable[tuple[str, bool | None]]) -> None:
    """Each item's text, and whether it is ticked; None where it cannot be."""
    view.clear()
    for text, is_ticked in items:
        view.addItem(text)
        if is_ticked is not None:
            view.item(view.count - 1).setCheckState(qt.Qt.Checked if is_ticked else qt.Qt.Unchecked)


def ticked_rows(view: Any) -> list[int]:
    return [row for row in range(view.count) if view.item(row).checkState() == qt.Qt.Checked]


def fill_table(table: Any, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A QTableWidget, as tall as its rows up to a limit. Cells that a row lacks are left empty."""
    table.setColumnCount(len(headings))
    table.setRowCount(len(rows))
    table.setHorizontalHeaderLabels(list(headings))
    for row, cells in enumerate(rows):
        for column in range(len(headings)):
            table.setItem(row, column, qt.QTableWidgetItem(cells[column] if column < len(cells) else ""))
    table.resizeColumnsToContents()
    table.resizeRowsToContents()
    rows_px = sum(table.rowHeight(row) for row in range(len(rows)))
    heading_px = max(len(heading.splitlines()) for heading in headings) * table.fontMetrics().height()
    table.setFixedHeight(heading_px + min(rows_px, _TALLEST_ROWS_PX) + _FRAME_AND_SCROLL_BAR_PX)


def svg_pixmap(svg: str) -> Any:
    """A drawing, for a label to show."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "drawing.svg")
        path.write_text(svg, "utf-8")
        return qt.QPixmap(str(path))


def basis_names() -> dict[Basis, str]:
    return {Basis.ENHANCING: _("Enhancing lesions"), Basis.FLAIR: _("FLAIR lesions"), Basis.BOTH: _("Both")}


def resection_names() -> dict[Resection, str]:
    return {
        Resection.UNKNOWN: _("Unknown (before surgery)"),
        Resection.GROSS_TOTAL: _("Gross total"),
        Resection.SUBTOTAL: _("Subtotal"),
        Resection.BIOPSY: _("Biopsy"),
    }


def show_patient(ui: Any, segmentation: Node) -> None:
    patient = patient_of(segmentation)
    ui.ageSpin.setValue(patient.age or 0)
    select(ui.resectionCombo, patient.resection)


def store_patient(ui: Any, segmentation: Node) -> None:
    age = ui.ageSpin.value or None
    set_patient(segmentation, replace(patient_of(segmentation), age=age, resection=ui.resectionCombo.currentData))
