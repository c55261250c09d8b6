"""Sites in a radiologist's words."""

from collections.abc import Sequence

from bratskit.anatomy.names import CRITICAL_STRUCTURES, AtlasStructure, Lobe, Parcel
from bratskit.anatomy.sites import Site
from bratskit.segmentation.labels import Region

_ADJECTIVES = {Lobe.DEEP: "deep", Lobe.CEREBELLUM: "cerebellar"}
_COMPOUNDS = {
    frozenset({Lobe.FRONTAL, Lobe.TEMPORAL}): "frontotemporal",
    frozenset({Lobe.FRONTAL, Lobe.PARIETAL}): "frontoparietal",
    frozenset({Lobe.FRONTAL, Lobe.INSULAR}): "fronto-insular",
    frozenset({Lobe.TEMPORAL, Lobe.PARIETAL}): "temporoparietal",
    frozenset({Lobe.TEMPORAL, Lobe.OCCIPITAL}): "temporo-occipital",
    frozenset({Lobe.TEMPORAL, Lobe.INSULAR}): "temporo-insular",
    frozenset({Lobe.PARIETAL, Lobe.OCCIPITAL}): "parieto-occipital",
}
_SECOND_LOBE_SHARE = 0.25
_AT_SURFACE_MM = 2
_REACHED_MM = 1
# The atlas's own error is 3 to 7 mm, so a structure this near may well touch the tumor.
_NEAR_MM = 10
# In brains with tumors under 30 mL, the estimate stays under this in nine cases of ten.
NOTABLE_SHIFT_MM = 3
LEAST_NAMED_LESION_ML = 0.1


def listed(items: Sequence[str]) -> str:
    """As in "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def region_words(site: Site) -> str:
    """As in "left frontoparietal"."""
    side = "bilateral" if site.side == "both" else site.side
    main_lobes = frozenset(lobe for lobe, share in list(site.lobes.items())[:2] if share >= _SECOND_LOBE_SHARE)
    return f"{side} {_COMPOUNDS.get(main_lobes) or _ADJECTIVES.get(site.lobe, site.lobe.value)}"


def structure_words(site: Site, structure: AtlasStructure) -> str:
    """As in "left motor cortex"."""
    side = site.structures[structure].side
    if structure.is_language_area:
        return structure.display_name
    return f"{structure.display_name} on both sides" if side == "both" else f"{side} {structure.display_name}"


def depth_words(site: Site) -> str:
    """As in "12 mm below the brain's surface"."""
    if site.depth_mm <= _AT_SURFACE_MM:
        return "reaching the brain's surface"
    return f"{site.depth_mm:.0f} mm below the brain's surface"


def shift_words(leftward_mm: float) -> str:
    """As in "about 5 mm of midline shift to the left"."""
    if abs(leftward_mm) < NOTABLE_SHIFT_MM:
        return f"no midline shift of {NOTABLE_SHIFT_MM} mm or more"
    return f"about {abs(leftward_mm):.0f} mm of midline shift to the {'left' if leftward_mm > 0 else 'right'}"


def summing_up(
    region: Region, site: Site, whole: Site | None, lesions: Sequence[Site], leftward_shift_mm: float
) -> str:
    """One sentence on the tumor. With `whole`, what lies near is said of that, and not of the core."""
    what = "tumor with a core" if region is Region.CORE else "tumor"
    opening = f"{region_words(site).capitalize()} {what} of {site.volume_ml:.1f} mL"
    # Where both kinds of lesion are measured, the FLAIR lesions hold the enhancing ones.
    of_first_kind = [lesion for lesion in lesions if lesion.basis is lesions[0].basis]
    named = [lesion for lesion in of_first_kind if lesion.volume_ml >= LEAST_NAMED_LESION_ML]
    if len(named) > 1:
        regions = list(dict.fromkeys(map(region_words, named)))
        opening += f" in {len(named)} lesions" + (f" ({listed(regions)})" if len(regions) > 1 else "")
    gyri: list[Parcel] = list(site.gyri)[:2]
    if gyri:
        opening += f", mainly in the {listed([gyrus.display_name for gyrus in gyri])}"

    near = _neighbours(whole, f"the whole tumor of {whole.volume_ml:.1f} mL") if whole else _neighbours(site)
    return f"{opening}, {_relations(site)}, with {shift_words(leftward_shift_mm)}; by the atlas, {near}."


def lesion_words(site: Site) -> str:
    """One lesion, in short."""
    return f"{region_words(site)}, {site.volume_ml:.1f} mL, {_relations(site)}; by the atlas, {_neighbours(site)}."


def site_facts(site: Site) -> list[tuple[str, str]]:
    """Headings and their values."""
    lobes = [f"{lobe} {share:.0%}" for lobe, share in site.lobes.items() if share >= 0.005]
    gyri = [f"{gyrus.display_name} {share:.0%}" for gyrus, share in site.gyri.items()]
    ventricles = "None was found" if site.ventricle_distance_mm is None else f"{site.ventricle_distance_mm:.0f} mm away"
    return [
        ("Side", f"{site.side.capitalize()}; {'crosses' if site.crosses_midline else 'does not cross'} the midline"),
        ("Lobes (atlas)", ", ".join(lobes)),
        ("Gyri (atlas)", ", ".join(gyri)),
        ("Depth", depth_words(site).capitalize()),
        ("Ventricles", "Touched" if site.touches_ventricle else ventricles),
        ("Areas and tracts (atlas)", distance_words(site)),
    ]


def distance_words(site: Site) -> str:
    """Every area and tract, nearest first."""
    distances = []
    for structure, near in site.structures.items():
        distance = "reached" if near.distance_mm < _REACHED_MM else f"{near.distance_mm:.0f} mm"
        distances.append(f"{structure_words(site, structure)} {distance}")
    return ", ".join(distances)


def _relations(site: Site) -> str:
    relations = [depth_words(site)]
    if site.touches_ventricle:
        relations.append("abutting a ventricle")
    if site.crosses_midline:
        relations.append("crossing the midline")
    return listed(relations)


def _neighbours(site: Site, subject: str = "it") -> str:
    def named(structure: AtlasStructure) -> str:
        words = structure_words(site, structure)
        return words if structure.is_language_area else f"the {words}"

    distances = {key: near.distance_mm for key, near in site.structures.items() if key in CRITICAL_STRUCTURES}
    overlapped = [named(structure) for structure, mm in distances.items() if mm < _REACHED_MM]
    near = [
        f"{mm:.0f} mm from {named(structure)}" for structure, mm in distances.items() if _REACHED_MM <= mm <= _NEAR_MM
    ]
    clauses = []
    if overlapped:
        clauses.append(f"reaches {listed(overlapped)}")
    if near:
        clauses.append(f"lies {listed(near)}")
    if not clauses:
        return f"no motor, language or visual area or tract lies within {_NEAR_MM} mm of {subject}"
    return f"{subject} {', and '.join(clauses)}"
