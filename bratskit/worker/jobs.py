"""What the worker can do. Arguments and results are records, plain data and images."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import SimpleITK as sitk

from bratskit.anatomy.brain_map import BrainMap
from bratskit.base.errors import BratsError
from bratskit.base.stages import Stage, StageClock
from bratskit.cohort.row import Row
from bratskit.exam.exam import Exam
from bratskit.exam.locating import map_at_hand
from bratskit.exam.mending_task import MendingTask
from bratskit.exam.second_opinion import second_opinion
from bratskit.preprocessing.inspection import recognise_series
from bratskit.preprocessing.prepare import prepare
from bratskit.preprocessing.recognition import load_study
from bratskit.report.reading import Impression
from bratskit.segmentation.segmenter import Segmenter
from bratskit.storage.result_folder import load_result
from bratskit.storage.result_saving import save_result
from bratskit.storage.timeline_folder import exam_folders, results_in, save_timeline
from bratskit.study.dicom.link import DicomLink
from bratskit.study.loading import require_settled
from bratskit.study.looks import Looks
from bratskit.study.named import Named
from bratskit.study.sequences import Sequence
from bratskit.study.study import Study
from bratskit.survival.patient import Patient
from bratskit.timeline.overview import Overview, overview_of
from bratskit.timeline.sighting import Head, alignments_of, names_of
from bratskit.timeline.timeline import Timeline
from bratskit.worker.messages import DeviceInUse, LoadedStudy, Provenance, RunOptions, SceneStudy


@lru_cache(maxsize=3)
def _segmenter(options: RunOptions, weights_changed: int) -> Segmenter:
    return Segmenter(**vars(options))


def _loaded(options: RunOptions) -> Segmenter:
    weights = Path(options.weights)
    return _segmenter(options, weights.stat().st_mtime_ns if weights.is_file() else 0)


class Jobs:
    def __init__(self, on_stage: Callable[[Stage], None]) -> None:
        self._on_stage = on_stage

    def warm_up(self, options: RunOptions) -> DeviceInUse:
        """Load the networks, and tell which device they will run on."""
        segmenter = _loaded(options)
        return DeviceInUse(segmenter.device, segmenter.device_note)

    def read_study(self, location: str, named: dict[str, str]) -> LoadedStudy:
        self._on_stage(Stage.READ)
        study = load_study(location, **named)
        if study.contrast_unknown:
            study = prepare(study, trust_roles=True).study
        origin = study.dicom
        link = DicomLink.to(origin) if origin else None
        provenance = Provenance(study.sources, study.warnings, link, origin.age_years if origin else None)
        return LoadedStudy(study.images, provenance, study.unused)

    def recognise(self, files: dict[str, list[str]], named: dict[str, str]) -> dict[Sequence, str]:
        """Which of the volumes, each given with its DICOM files, is which sequence."""
        self._on_stage(Stage.READ)
        owners = {Path(path): volume for volume, paths in files.items() for path in paths}
        first_files = recognise_series(list(owners), {Sequence(role): series for role, series in named.items()})
        return {sequence: owners[path] for sequence, path in first_files.items()}

    def segment(self, study: SceneStudy, options: RunOptions) -> Exam:
        result = _loaded(options).segment(_study_of(study), StageClock(self._on_stage))
        return _with_provenance(Exam.from_segmentation(result), study.provenance)

    def adopt(self, study: SceneStudy, mask: sitk.Image, options: RunOptions) -> Exam:
        """The exam of a mask that was made elsewhere."""
        self._on_stage(Stage.PREPARE)
        exam = Exam.from_study(
            _study_of(study), mask, bias_correction=options.bias_correction, trust_roles=options.trust_roles
        )
        return _with_provenance(exam, study.provenance)

    def mend(self, task: MendingTask) -> sitk.Image:
        from bratskit.exam.mending import mended_labels

        return mended_labels(task)

    def second_opinion(self, exam: Exam, device: str) -> sitk.Image:
        self._on_stage(Stage.NETWORK)
        return second_opinion(exam, device)

    def brain_map(self, exam: Exam) -> BrainMap:
        return exam.brain_map()

    def open_result(self, folder: str, mask: str | None) -> Exam:
        exam = load_result(folder, mask=mask)
        # A scene does not know the folder, so the atlas's fit that it keeps is taken up now.
        map_at_hand(exam)
        return exam

    def save_result(self, exam: Exam, folder: str, overwrite: bool) -> str:
        self._on_stage(Stage.WRITE)
        save_result(exam, folder, overwrite=overwrite)
        return f"Wrote {folder}."

    def save_edits(self, exam: Exam, folder: str, state: str) -> str:
        """Into the result that was opened in this state. Returns its new state."""
        from bratskit.cohort.results import save_edits_if_unchanged

        self._on_stage(Stage.WRITE)
        return save_edits_if_unchanged(exam, Path(folder), state)

    def update_cohort(self, folder: str) -> list[Row]:
        from bratskit.cohort.running import run_cohort

        return run_cohort([], folder)

    def export(self, exam: Exam, form: str, output: str, options: dict[str, Any]) -> str:
        self._on_stage(Stage.WRITE)
        return exam.export(form, output, **options)

    def draft_impression(self, exams: list[Exam]) -> Impression | None:
        """Here and for the reports, `exams` ends in the one that is reported, after any earlier ones."""
        from bratskit.exam.signing import with_impression

        reported = _reported(exams)
        report = reported.report()
        exam = reported.latest_exam() if isinstance(reported, Timeline) else reported
        return with_impression(exam, "\n".join(report.drafted_impression), report.course).work.impression

    def report(self, exams: list[Exam], output: str, options: dict[str, Any]) -> str:
        report = _reported(exams).report(**options)
        self._on_stage(Stage.WRITE)
        report.save(output)
        return " ".join([f"Wrote {output}.", *report.reading.warnings])

    def dicom_report(self, exams: list[Exam], folder: str, options: dict[str, Any], overwrite: bool) -> str:
        report = _reported(exams).report(**options)
        self._on_stage(Stage.WRITE)
        written = report.save_dicom(folder, dicom=options["dicom"], overwrite=overwrite)
        return " ".join([written, *report.reading.warnings])

    def results_of_one_head(self, known: list[Head], folder: str, mask: str | None) -> list[str]:
        """The results in a folder, once all are known to be of one patient with the exams given."""
        results = results_in(Path(folder))
        heads = known[-1:]
        names = ["the timeline's last exam"] * len(heads)
        for result in results:
            # One by one, so that a cohort's folder is refused at its second result.
            heads.append(Head.of(load_result(result, with_aligned=False, mask=mask)))
            names.append(result.name)
            alignments_of(heads, names)
        return [str(result) for result in results]

    def require_one_head(self, heads: list[Head]) -> None:
        alignments_of(heads, names_of(heads))

    def timeline(self, exams: list[Exam]) -> Overview:
        return overview_of(Timeline(exams))

    def exam_folders(self, folder: str, count: int, overwrite: bool) -> list[str]:
        return [str(result) for result in exam_folders(Path(folder), count, overwrite)]

    def save_timeline(self, exams: list[Exam], folder: str, overwrite: bool) -> str:
        self._on_stage(Stage.WRITE)
        save_timeline(Timeline(exams), folder, overwrite=overwrite)
        return f"Wrote {folder}."

    def radiomics(
        self, exam: Exam | None, study: SceneStudy, mask: sitk.Image, patient: Patient, estimator: str, params: str
    ) -> dict[str, Any]:
        """The features of a mask, and the survival estimate or the reason for none, as a scene stores them."""
        from bratskit.exam.pairing import with_study
        from bratskit.radiomics.features import settings_record
        from bratskit.survival.wording import describe_estimate

        self._on_stage(Stage.PREPARE)
        if not exam:
            exam = Exam.from_study(_study_of(study), mask)
        elif not exam.sequences:
            exam = with_study(exam, _study_of(study), bias_correction=False, trust_roles=False)
        exam = replace(exam, labels=mask)
        settings = replace(exam.feature_settings(), params=Path(params) if params else None)
        answer = {"features": exam.features(settings), "settings": settings_record(settings), "wording": {}}
        if not patient.age:
            return answer | {"estimate": None}
        try:
            estimate = exam.survival(patient, estimator)
        except BratsError as error:
            return answer | {"estimate": str(error)}
        return answer | {"estimate": estimate.as_json(), "wording": describe_estimate(estimate)}


def _reported(exams: list[Exam]) -> Exam | Timeline:
    return Timeline(exams) if len(exams) > 1 else exams[0]


def _study_of(given: SceneStudy) -> Study:
    study = Study(given.images, given.provenance.sources, given.provenance.warnings)
    if not given.dicom_files:
        return study
    from bratskit.study.dicom.roles import dicom_inventory

    named = Named(series_files={sequence: [*files] for sequence, files in given.dicom_files.items()})
    inventory = dicom_inventory(None, [], named, Looks(None))
    require_settled(inventory)
    sources = {sequence: candidate.source for sequence, candidate in inventory.roles.items()}
    return replace(study, sources=sources, dicom=inventory.dicom)


def _with_provenance(exam: Exam, provenance: Provenance) -> Exam:
    """What DICOM said of a study that an earlier job read."""
    link = provenance.link
    if not link:
        return exam
    return replace(exam, date=link.date, dicom_link=link, patient=Patient(provenance.age_years))
