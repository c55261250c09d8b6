from enum import StrEnum


class Sequence(StrEnum):
    """The four MRI sequences, in the order of the networks' input channels."""

    FLAIR = "flair"
    T1 = "t1"
    T1CE = "t1ce"
    T2 = "t2"

    @property
    def display_name(self) -> str:
        return "T1ce" if self is Sequence.T1CE else self.name
