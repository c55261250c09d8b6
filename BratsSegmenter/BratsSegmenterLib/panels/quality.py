"""The line that says what to expect of the current result's mask."""

from typing import Any

from bratskit.analysis.quality import Quality
from bratskit.exam.exam import Exam
from BratsSegmenterLib.scene.case import Case


class QualityLine:
    """No edit changes the quality, so it is worked out once for a case and not at each brush stroke."""

    def __init__(self, label: Any) -> None:
        self._label = label
        self._case: Case | None = None
        self._quality: Quality | None = None

    def show(self, case: Case, exam: Exam) -> None:
        if case is not self._case:
            self._quality = exam.quality()
            self._case = case
        if self._quality:
            is_warning = self._quality.is_doubtful and not exam.reviewed
            self._label.setText(self._quality.sentence)
            self._label.setStyleSheet("color: #b45309; font-weight: bold" if is_warning else "")
        self._label.setVisible(bool(self._quality))
