"""The four sequences."""

from enum import StrEnum


class Sequence(StrEnum):
    """The four MRI sequences, in the order of the networks' input channels. Each equals its name as a string.

    Example:
        >>> bratskit.Sequence("t1ce").display_name
        'T1ce'
    """

    FLAIR = "flair"
    T1 = "t1"
    T1CE = "t1ce"
    T2 = "t2"

    @property
    def display_name(self) -> str:
        """The name as clinicians write it."""
        return "T1ce" if self is Sequence.T1CE else self.name
