"""Sites in a radiologist's words."""

from collections.abc import Sequence

from bratskit.anatomy.names import CRITICAL_STRUCTURES, AtlasStructure, Lobe, Parcel
from bratskit.anatomy.sites import Site
from bratskit.segmentation.labels import Region

_ADJECTIVES = {Lobe.DEEP: "deep-seated", Lobe.CEREBELLUM: "cerebellar"}
_DEEP_ADJECTIVES = {
    Parcel.THALAMUS: "thalamic",
    Parcel.CAUDATE_NUCLEUS: "basal ganglia",
    Parcel.LENTIFORM_NUCLEUS: "basal ganglia",
    Parcel.CORPUS_CALLOSUM: "callosal",
}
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
# With this much of its volume in lesions elsewhere, no one place describes a tumor.
_MULTIFOCAL_SHARE = 0.25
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
    main_lobes = frozenset(lobe for lobe, share in list(site.lobes.items())[:2] if share >= _SECOND_LOBE_SHARE)
    adjective = _COMPOUNDS.get(main_lobes) or _ADJECTIVES.get(site.lobe, site.lobe.value)
    if site.lobe is Lobe.DEEP and site.gyri:
        adjective = _DEEP_ADJECTIVES.get(next(iter(site.gyri)), adjective)
    if site.side != "both":
        return f"{site.side} {adjective}"
    return "central brainstem" if site.lobe is Lobe.BRAINSTEM else f"bilateral {adjective}"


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


def summing_up(region: Region, site: Site, lesions: Sequence[Site], leftward_shift_mm: float) -> str:
    """One sentence on where a region of the tumor lies, and what it does to the brain."""
    # Lesions on two sides make no bilateral tumor, so the largest one gives the place.
    place = _named(lesions)[0] if _elsewhere(lesions) else site
    opening = f"{region_words(place).capitalize()} tumor"
    if _is_multifocal(lesions):
        opening = f"Multifocal tumor in the {_regions_words(_named(lesions))}"
    elif place.gyri:
        opening += f", mainly in the {_gyri_words(list(place.gyri)[:2])}"
    in_all = " in all" if _elsewhere(lesions) else ""
    subject = f"whose core ({site.volume_ml:.1f} mL{in_all})" if region is Region.CORE else "which"
    shift = f", with {shift_words(leftward_shift_mm)}" if abs(leftward_shift_mm) >= NOTABLE_SHIFT_MM else ""
    return f"{opening}, {subject} {_relations(site)}{shift}."


def further_sentences(region: Region, site: Site, lesions: Sequence[Site], leftward_shift_mm: float) -> list[str]:
    """What `summing_up` leaves out: small lesions elsewhere, that there is no shift, and what the atlas has near."""
    sentences = []
    if (elsewhere := _elsewhere(lesions)) and not _is_multifocal(lesions):
        sentences.append(f"There is further tumor in the {_regions_words(elsewhere)}.")
    if abs(leftward_shift_mm) < NOTABLE_SHIFT_MM:
        sentences.append(f"There is {shift_words(leftward_shift_mm)}.")
    subject = "the core" if region is Region.CORE else "the tumor"
    return [*sentences, f"By the atlas, {_neighbours(site, subject)}."]


def lesion_words(site: Site) -> str:
    """One lesion, in short."""
    return f"{region_words(site)}, {site.volume_ml:.1f} mL. It {_relations(site)}. By the atlas, {_neighbours(site)}."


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
        *_distance_facts(site),
    ]


def _distance_facts(site: Site) -> list[tuple[str, str]]:
    """Every area and tract, nearest first, in up to three groups."""
    groups: dict[str, list[str]] = {}
    for structure, near in site.structures.items():
        words = structure_words(site, structure)
        if near.distance_mm < _REACHED_MM:
            groups.setdefault("Reached (atlas)", []).append(words)
        else:
            heading = f"Within {_NEAR_MM} mm (atlas)" if near.distance_mm <= _NEAR_MM else "Farther off (atlas)"
            groups.setdefault(heading, []).append(f"{words} {near.distance_mm:.0f} mm")
    return [(heading, ", ".join(items)) for heading, items in groups.items()]


def _named(lesions: Sequence[Site]) -> list[Site]:
    """Largest first, without specks. Where both kinds are measured, the FLAIR lesions hold the enhancing ones."""
    of_first_kind = [lesion for lesion in lesions if lesion.basis is lesions[0].basis]
    named = [lesion for lesion in of_first_kind if lesion.volume_ml >= LEAST_NAMED_LESION_ML]
    return sorted(named, key=lambda lesion: -lesion.volume_ml)


def _elsewhere(lesions: Sequence[Site]) -> list[Site]:
    """The lesions in another lobe or on another side than the largest."""
    named = _named(lesions)
    return [lesion for lesion in named if (lesion.side, lesion.lobe) != (named[0].side, named[0].lobe)]


def _is_multifocal(lesions: Sequence[Site]) -> bool:
    elsewhere_ml = sum(lesion.volume_ml for lesion in _elsewhere(lesions))
    return elsewhere_ml > _MULTIFOCAL_SHARE * sum(lesion.volume_ml for lesion in _named(lesions))


def _regions_words(sites: Sequence[Site]) -> str:
    regions = list(dict.fromkeys(map(region_words, sites)))
    return f"{listed(regions)} {'regions' if len(regions) > 1 else 'region'}"


def _gyri_words(gyri: Sequence[Parcel]) -> str:
    """As in "inferior and middle temporal gyri"."""
    names = [gyrus.display_name for gyrus in gyri]
    if len(names) != 2 or not all(name.endswith(" gyrus") for name in names):
        return listed(names)
    first, second = (name.split()[:-1] for name in names)
    if first[-1] == second[-1]:
        first.pop()
    return f"{' '.join(first)} and {' '.join(second)} gyri"


def _relations(site: Site) -> str:
    is_at_surface = site.depth_mm <= _AT_SURFACE_MM
    relations = ["reaches the brain's surface" if is_at_surface else f"lies {depth_words(site)}"]
    if site.touches_ventricle:
        relations.append("abuts a ventricle")
    if site.crosses_midline:
        relations.append("crosses the midline")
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
