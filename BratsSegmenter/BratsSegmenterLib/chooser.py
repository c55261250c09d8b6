"""The controls that let the user settle an error, under its message."""

from collections.abc import Callable
from functools import partial
from typing import Any

import qt
from slicer.i18n import tr as _

from bratskit.base.errors import Choice
from bratskit.study.sequences import Sequence
from BratsSegmenterLib.controls import fill_combo

# The one setting whose value is a place on disk.
_FOLDER_SETTING = "dicom"


class Chooser:
    """`controls` holds a check box or a drop-down list for each choice on offer, by its setting."""

    def __init__(self, status: Any) -> None:
        self._status = status
        self._form: Any = None
        self._readers: dict[str, Callable[[], object]] = {}
        self.controls: dict[str, Any] = {}
        self.clear()

    def clear(self) -> None:
        if self._form:
            self._form.hide()
            self._form.deleteLater()
        self._form = None
        self._readers = {}
        self.controls = {}
        self._status.choiceRow.setVisible(False)

    def offer(self, choices: list[Choice]) -> None:
        self.clear()
        self._form = qt.QWidget()
        rows = qt.QFormLayout(self._form)
        for choice in choices:
            if choice.is_switch:
                self._add_switch(rows, choice)
            elif choice.options:
                self._add_list(rows, choice)
            elif choice.setting == _FOLDER_SETTING:
                rows.addRow(qt.QLabel(_("Go on to choose the folder of the DICOM files.")))
                self._readers[choice.setting] = partial(
                    qt.QFileDialog.getExistingDirectory, self._form, _("DICOM files")
                )
        self._status.choiceRow.layout().insertWidget(0, self._form)
        self._status.choiceRow.setVisible(bool(self._readers))

    def answers(self) -> dict[str, object]:
        """Those that the user has given."""
        return {setting: answer for setting, read in self._readers.items() if (answer := read())}

    def _add_switch(self, rows: Any, choice: Choice) -> None:
        box = qt.QCheckBox(_as_heading(choice.purpose))
        rows.addRow(box)
        self.controls[choice.setting] = box
        self._readers[choice.setting] = lambda: box.checked

    def _add_list(self, rows: Any, choice: Choice) -> None:
        combo = qt.QComboBox()
        texts = {o.value: f"{o.value} ({o.description})" if o.description else o.value for o in choice.options}
        fill_combo(combo, {"": _("Choose..."), **texts})
        is_sequence = choice.setting in list(Sequence)
        rows.addRow(Sequence(choice.setting).display_name if is_sequence else _as_heading(choice.purpose), combo)
        self.controls[choice.setting] = combo
        self._readers[choice.setting] = lambda: combo.currentData


def _as_heading(purpose: str) -> str:
    return purpose[:1].upper() + purpose[1:]
