"""What is known of a patient beyond the images. Free of heavy imports, for the argument parser and the panels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from bratskit.base.choices import Resection
from bratskit.base.errors import BratsError


class Mgmt(StrEnum):
    """The state of the MGMT promoter. An indeterminate test counts as unknown."""

    UNKNOWN = "unknown"
    METHYLATED = "methylated"
    UNMETHYLATED = "unmethylated"


class Idh(StrEnum):
    """Whether the tumor has an IDH mutation."""

    UNKNOWN = "unknown"
    WILDTYPE = "wildtype"
    MUTANT = "mutant"


# The findings that every model may use, by the name of their field in `Patient`.
FINDINGS: dict[str, type[StrEnum]] = {"resection": Resection, "mgmt": Mgmt, "idh": Idh}
FINDING_NAMES = {"resection": "resection", "mgmt": "MGMT", "idh": "IDH"}


@dataclass(frozen=True)
class Patient:
    """The clinical facts of a survival estimate. The findings may also be given as their strings.

    Args:
        age: In years, at surgery. Without it there is no estimate.
        resection: `gtr`, `str`, `biopsy` or `unknown`.
        mgmt: `methylated`, `unmethylated` or `unknown`.
        idh: `wildtype`, `mutant` or `unknown`.
        covariates: Further columns that a researcher's own model was fitted on, such as `{"Sex": "F"}`.

    Example:
        >>> patient = bratskit.Patient(age=61, resection="gtr", mgmt="methylated")
        >>> [influence.input for influence in exam.survival(patient).influences]
        ['tumor', 'resection', 'mgmt']
    """

    age: float | None = None
    resection: Resection = Resection.UNKNOWN
    mgmt: Mgmt = Mgmt.UNKNOWN
    idh: Idh = Idh.UNKNOWN
    covariates: Mapping[str, str | float] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        for name, kind in FINDINGS.items():
            given = getattr(self, name)
            try:
                finding = kind(str(given).lower())
            except ValueError:
                raise BratsError(f"The {name} must be one of {', '.join(kind)}, not {given!r}.") from None
            object.__setattr__(self, name, finding)

    @property
    def findings(self) -> dict[str, StrEnum]:
        """The resection, MGMT and IDH, by name."""
        return {name: getattr(self, name) for name in FINDINGS}

    @property
    def known_findings(self) -> dict[str, StrEnum]:
        """The findings that are not `unknown`."""
        return {name: finding for name, finding in self.findings.items() if finding != "unknown"}

    def as_json(self) -> dict[str, Any]:
        """Plain data from which `Patient(**data)` makes an equal record."""
        findings = {name: finding.value for name, finding in self.findings.items()}
        return {"age": self.age, **findings, "covariates": dict(self.covariates)}
