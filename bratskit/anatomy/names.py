"""The lobes, gyri and functional structures that a location speaks of."""

from enum import Enum, IntEnum, StrEnum
from typing import Any


class Lobe(StrEnum):
    """`DEEP` is the basal ganglia, the thalamus, the capsules between them and the corpus callosum."""

    FRONTAL = "frontal"
    TEMPORAL = "temporal"
    PARIETAL = "parietal"
    OCCIPITAL = "occipital"
    INSULAR = "insular"
    DEEP = "deep"
    CEREBELLUM = "cerebellum"
    BRAINSTEM = "brainstem"


class Parcel(IntEnum):
    """A gyrus with the white matter under it, or a deep structure. The values are stored in results."""

    lobe: Lobe

    FRONTAL_POLE = 1, Lobe.FRONTAL
    SUPERIOR_FRONTAL_GYRUS = 2, Lobe.FRONTAL
    MIDDLE_FRONTAL_GYRUS = 3, Lobe.FRONTAL
    INFERIOR_FRONTAL_GYRUS = 4, Lobe.FRONTAL
    PRECENTRAL_GYRUS = 5, Lobe.FRONTAL
    SUPPLEMENTARY_MOTOR_AREA = 6, Lobe.FRONTAL
    MEDIAL_FRONTAL_CORTEX = 7, Lobe.FRONTAL
    ORBITOFRONTAL_CORTEX = 8, Lobe.FRONTAL
    ANTERIOR_CINGULATE_GYRUS = 9, Lobe.FRONTAL
    FRONTAL_OPERCULUM = 10, Lobe.FRONTAL
    CENTRAL_OPERCULUM = 11, Lobe.FRONTAL
    TEMPORAL_POLE = 12, Lobe.TEMPORAL
    SUPERIOR_TEMPORAL_GYRUS = 13, Lobe.TEMPORAL
    MIDDLE_TEMPORAL_GYRUS = 14, Lobe.TEMPORAL
    INFERIOR_TEMPORAL_GYRUS = 15, Lobe.TEMPORAL
    FUSIFORM_GYRUS = 16, Lobe.TEMPORAL
    PARAHIPPOCAMPAL_GYRUS = 17, Lobe.TEMPORAL
    HIPPOCAMPUS = 18, Lobe.TEMPORAL
    AMYGDALA = 19, Lobe.TEMPORAL
    POSTCENTRAL_GYRUS = 20, Lobe.PARIETAL
    SUPERIOR_PARIETAL_LOBULE = 21, Lobe.PARIETAL
    SUPRAMARGINAL_GYRUS = 22, Lobe.PARIETAL
    ANGULAR_GYRUS = 23, Lobe.PARIETAL
    PRECUNEUS = 24, Lobe.PARIETAL
    POSTERIOR_CINGULATE_GYRUS = 25, Lobe.PARIETAL
    PARIETAL_OPERCULUM = 26, Lobe.PARIETAL
    LATERAL_OCCIPITAL_CORTEX = 27, Lobe.OCCIPITAL
    CALCARINE_CORTEX = 28, Lobe.OCCIPITAL
    CUNEUS = 29, Lobe.OCCIPITAL
    LINGUAL_GYRUS = 30, Lobe.OCCIPITAL
    OCCIPITAL_FUSIFORM_GYRUS = 31, Lobe.OCCIPITAL
    OCCIPITAL_POLE = 32, Lobe.OCCIPITAL
    INSULA = 33, Lobe.INSULAR
    THALAMUS = 34, Lobe.DEEP
    CAUDATE_NUCLEUS = 35, Lobe.DEEP
    LENTIFORM_NUCLEUS = 36, Lobe.DEEP
    SUBTHALAMIC_REGION = 37, Lobe.DEEP
    CORPUS_CALLOSUM = 38, Lobe.DEEP
    CEREBELLAR_HEMISPHERE = 39, Lobe.CEREBELLUM
    VERMIS = 40, Lobe.CEREBELLUM
    BRAINSTEM = 41, Lobe.BRAINSTEM

    def __new__(cls, value: int, *facts: Any) -> "Parcel":
        parcel = int.__new__(cls, value)
        parcel._value_ = value
        (parcel.lobe,) = facts
        return parcel

    @property
    def display_name(self) -> str:
        """As it stands within a sentence."""
        return self.name.lower().replace("_", " ")


class AtlasStructure(Enum):
    """A functional area or a tract. Structures overlap, so each is one bit of a map; the bits are stored in results."""

    display_name: str
    colour: tuple[int, int, int]

    MOTOR_CORTEX = 0, "motor cortex", (235, 90, 160)
    SENSORY_CORTEX = 1, "sensory cortex", (120, 200, 235)
    BROCA_AREA = 2, "Broca's area", (255, 150, 40)
    WERNICKE_AREA = 3, "Wernicke's area", (200, 110, 40)
    VISUAL_CORTEX = 4, "visual cortex", (40, 160, 150)
    CORTICOSPINAL_TRACT = 5, "corticospinal tract", (110, 80, 235)
    OPTIC_RADIATION = 6, "optic radiation", (90, 225, 190)
    SUPERIOR_LONGITUDINAL_FASCICULUS = 7, "superior longitudinal fasciculus", (255, 190, 130)
    INFERIOR_FRONTO_OCCIPITAL_FASCICULUS = 8, "inferior fronto-occipital fasciculus", (170, 190, 70)
    UNCINATE_FASCICULUS = 9, "uncinate fasciculus", (190, 140, 225)
    CINGULUM = 10, "cingulum", (150, 150, 110)

    def __new__(cls, value: int, *facts: Any) -> "AtlasStructure":
        structure = object.__new__(cls)
        structure._value_ = value
        structure.display_name, structure.colour = facts
        return structure

    @property
    def key(self) -> str:
        """Its name in JSON."""
        return self.name.lower()

    @property
    def bit(self) -> int:
        """Its value in a map of structures."""
        return 1 << self.value

    @property
    def is_language_area(self) -> bool:
        """These are drawn on the left alone, where nine people in ten have language."""
        return self in (AtlasStructure.BROCA_AREA, AtlasStructure.WERNICKE_AREA)


# What a surgeon asks about first. These go into the summing-up sentence and the ranking of entries.
CRITICAL_STRUCTURES = (
    AtlasStructure.MOTOR_CORTEX,
    AtlasStructure.CORTICOSPINAL_TRACT,
    AtlasStructure.BROCA_AREA,
    AtlasStructure.WERNICKE_AREA,
    AtlasStructure.VISUAL_CORTEX,
    AtlasStructure.OPTIC_RADIATION,
)
