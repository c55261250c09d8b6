"""What post-processing took out of a mask. Free of heavy imports, since Slicer's own process reads it."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class RemovedComponent:
    volume_ml: float
    enhancing_ml: float | None
    centre_lps_mm: tuple[float, ...]


@dataclass(frozen=True)
class Removed:
    components: tuple[RemovedComponent, ...] = ()
    outside_brain_ml: float = 0.0
    enhancing_outside_brain_ml: float | None = 0.0

    def without_parts(self) -> "Removed":
        """For a study with no T1ce, where enhancement is unknown."""
        components = tuple(replace(component, enhancing_ml=None) for component in self.components)
        return Removed(components, self.outside_brain_ml, None)
