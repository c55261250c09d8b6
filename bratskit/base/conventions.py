"""The ways in which other tools number a tumor's parts. Free of heavy imports, for the argument parser and Slicer."""

from enum import StrEnum


class LabelConvention(StrEnum):
    """What the values of a mask file mean. BraTS 2018's are also those of 2017 to 2021, and this project's own.

    Args:
        value: `brats2018`, `brats2023`, `brats2024` or `decathlon`.

    Example:
        >>> bratskit.LabelConvention("decathlon").description
        '1 edema, 2 necrosis, 3 enhancing'
    """

    BRATS_2018 = "brats2018"
    BRATS_2023 = "brats2023"
    BRATS_2024 = "brats2024"
    DECATHLON = "decathlon"

    @property
    def description(self) -> str:
        return _DESCRIPTIONS[self]


_DESCRIPTIONS = {
    LabelConvention.BRATS_2018: "1 necrosis, 2 edema, 4 enhancing",
    LabelConvention.BRATS_2023: "1 necrosis, 2 edema, 3 enhancing",
    LabelConvention.BRATS_2024: "1 necrosis, 2 edema, 3 enhancing, 4 resection cavity",
    LabelConvention.DECATHLON: "1 edema, 2 necrosis, 3 enhancing",
}
