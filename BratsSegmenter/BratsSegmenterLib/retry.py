"""Starting a refused job again, once the user has settled what was in doubt."""

from collections.abc import Callable
from dataclasses import dataclass

from bratskit.base.errors import BratsError, Choice


@dataclass(frozen=True)
class Retry:
    """`again` takes the answers as keywords, named by their choices' settings. It knows only `settings`."""

    again: Callable[..., None]
    settings: tuple[str, ...]

    def choices_of(self, error: BratsError) -> list[Choice]:
        return [choice for choice in error.choices if choice.setting in self.settings]
