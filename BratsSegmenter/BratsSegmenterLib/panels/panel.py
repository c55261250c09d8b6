from typing import Any

from BratsSegmenterLib.logic import SegmenterLogic
from BratsSegmenterLib.module_widget import ModuleWidget


class Panel:
    def __init__(self, host: ModuleWidget, logic: SegmenterLogic, ui: Any) -> None:
        self.host, self.logic, self.ui = host, logic, ui
        self.setup()

    def setup(self) -> None:
        raise NotImplementedError
