"""The recipes that a user chooses between. Free of heavy imports, for the argument parser."""

from enum import StrEnum


class RecipeName(StrEnum):
    """`BEST` shrinks all the radiomics, `VOLUMES` takes only volumes from them, and `PAPER` selects as Baid et al."""

    BEST = "best"
    VOLUMES = "volumes"
    PAPER = "paper"
