"""What a timeline adds to the report of its latest exam."""

from dataclasses import dataclass, field

from bratskit.report.blocks import Section


@dataclass(frozen=True)
class Course:
    """An exam against the patient's earlier ones, in words.

    Attributes:
        compared_with: For the report's head, as in "5 March 2024 (baseline), 2 June 2024 (nadir)".
        findings: Sentences for page one: what has changed and by how much, new lesions, what surgery has left.
        impression: The verdict with its reason, in a sentence or two. It opens the drafted impression.
        sections: The tables, charts and pictures that follow page one.
        lesion_numbers: The timeline's number of each lesion, by its number in the exam's own measurements.
        new_lesions: The timeline's numbers of those that are new. The key images show them, as far as there is room.
        named_lesions: The timeline's numbers of those that `impression` names.
        is_basis_by_hand: Whether a reader chose the kind of lesion on any exam, and not the timeline by its rules.
        are_targets_by_hand: The same of the targets.
        is_after_surgery: Whether a resection lies before this exam, marked or only suspected.
    """

    compared_with: str
    findings: tuple[str, ...]
    impression: str
    sections: tuple[Section, ...] = ()
    lesion_numbers: dict[int, int] = field(default_factory=dict)
    new_lesions: tuple[int, ...] = ()
    named_lesions: tuple[int, ...] = ()
    is_basis_by_hand: bool = False
    are_targets_by_hand: bool = False
    is_after_surgery: bool = False
