"""A tumor's location as a whole: its site, its lesions' sites and the midline shift, in numbers and in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import SimpleITK as sitk

from bratskit.analysis.lesions import Lesion
from bratskit.anatomy.brain_map import ATLAS_NOTE, BrainMap
from bratskit.anatomy.sites import Site, Tumor, lesion_sites, main_site, unenhancing_site
from bratskit.anatomy.wording import (
    LEAST_NAMED_LESION_ML,
    further_sentences,
    lesion_words,
    shift_words,
    site_facts,
    summing_up,
)
from bratskit.base.choices import DISCLAIMER
from bratskit.segmentation.labels import Region


@dataclass(frozen=True)
class TumorLocation:
    """Where a tumor lies.

    Attributes:
        region: What `site` describes: the core or, where there is none, the whole tumor.
        whole: The whole tumor as well, where it has a core but does not enhance.
        lesions: In the order, and so with the numbers, that the measurements give them.
        leftward_shift_mm: The midline shift, negative to the right.
        correlation: How well the atlas fits, from 0 to 1.
    """

    region: Region
    site: Site
    whole: Site | None
    lesions: tuple[Site, ...]
    leftward_shift_mm: float
    correlation: float

    @property
    def described(self) -> Site:
        """The site that the words are about: all of a tumor that does not enhance, and else `site`."""
        return self.whole or self.site

    @property
    def described_region(self) -> Region:
        """The region that `described` is the site of."""
        return Region.WHOLE if self.whole else self.region

    @property
    def sentence(self) -> str:
        """The location as a radiologist would sum it up."""
        return summing_up(self.described_region, self.described, self.lesions, self.leftward_shift_mm)

    @property
    def summary(self) -> str:
        """A paragraph: the sentence, then further lesions and what the atlas has near. Show `ATLAS_NOTE` with it."""
        further = further_sentences(self.described_region, self.described, self.lesions, self.leftward_shift_mm)
        return " ".join([self.sentence, *further])

    def facts(self) -> list[tuple[str, str]]:
        """Headings and their values, for a table. Show `ATLAS_NOTE` with them."""
        return [*site_facts(self.described), ("Midline shift", shift_words(self.leftward_shift_mm).capitalize())]

    def lesion_lines(self) -> list[str]:
        """One line for each lesion but the specks; none if there is only one."""
        numbered = [(n, site) for n, site in enumerate(self.lesions, 1) if site.volume_ml >= LEAST_NAMED_LESION_ML]
        return [f"Lesion {number}: {lesion_words(site)}" for number, site in numbered] if len(numbered) > 1 else []

    def describe(self) -> list[str]:
        """All of it as lines for a reader. Show `ATLAS_NOTE` with them."""
        return [self.summary, *(f"{name}: {text}" for name, text in self.facts()), *self.lesion_lines()]

    def as_json(self) -> dict[str, Any]:
        """Plain data. The keys of the main site stand at the top, and again in each of `lesions`."""
        return {
            "sentence": self.sentence,
            "summary": self.summary,
            "region": self.region.key,
            **self.site.as_json(),
            "midline_shift_mm": round(abs(self.leftward_shift_mm), 1),
            "midline_shift_towards": "left" if self.leftward_shift_mm > 0 else "right",
            "whole_tumor": self.whole.as_json() if self.whole else None,
            "lesions": [{"number": number, **site.as_json()} for number, site in enumerate(self.lesions, 1)],
            "atlas_correlation": round(self.correlation, 2),
            "note": ATLAS_NOTE,
            "notice": DISCLAIMER,
        }


def locate(brain_map: BrainMap, labels: sitk.Image, lesions: Sequence[Lesion] = ()) -> TumorLocation:
    """Locate a tumor and each of its measured lesions.

    Raises:
        BratsError: If the atlas could not be fitted, or the mask holds no tumor.
    """
    atlas = brain_map.required_atlas()
    tumor = Tumor(labels)
    region, site = main_site(brain_map, tumor)
    whole = unenhancing_site(brain_map, tumor) if region is Region.CORE else None
    return TumorLocation(
        region, site, whole, lesion_sites(brain_map, tumor, lesions), atlas.midline_shift_mm, atlas.correlation
    )
