"""What the worker can do. Arguments and results are plain data and images; a result is a StoredResult's fields."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import SimpleITK as sitk

from bratskit.base.errors import BratsError
from bratskit.base.files import staged_file
from bratskit.base.stages import Stage, StageClock
from bratskit.preprocessing.inspection import recognise_series
from bratskit.preprocessing.prepare import prepare
from bratskit.segmentation.second_opinion import second_opinion
from bratskit.segmentation.segmenter import Segmenter
from bratskit.segmentation.stored import StoredResult
from bratskit.storage.result_folder import load_result
from bratskit.storage.result_saving import save_result
from bratskit.study.dicom.link import DicomLink
from bratskit.study.loading import load_study
from bratskit.study.sequences import Sequence
from bratskit.study.study import DicomOrigin, Study

Fields = dict[str, Any]


@lru_cache(maxsize=3)
def _segmenter(weights_changed: int, **options: Any) -> Segmenter:
    return Segmenter(**options)


def _dicom_facts(origin: DicomOrigin | None) -> Fields:
    return {"link": vars(DicomLink.to(origin)), "age_years": origin.age_years} if origin else {}


class Jobs:
    def __init__(self, on_stage: Callable[[Stage], None]) -> None:
        self._on_stage = on_stage

    def warm_up(self, options: Fields) -> Fields:
        """Load the networks, and tell which device they will run on."""
        segmenter = self._loaded(options)
        return {"device": segmenter.device, "note": segmenter.device_note}

    def _loaded(self, options: Fields) -> Segmenter:
        weights = Path(options.get("weights") or "")
        return _segmenter(weights.stat().st_mtime_ns if weights.is_file() else 0, **options)

    def read_study(self, location: str) -> Fields:
        self._on_stage(Stage.READ)
        study = load_study(location)
        if study.contrast_unknown:
            study = prepare(study, trust_roles=True).study
        return {
            "images": study.images,
            "sources": study.sources,
            "warnings": study.warnings,
            "dicom": _dicom_facts(study.dicom),
        }

    def recognise(self, files: dict[str, list[str]]) -> dict[Sequence, str]:
        """Which of the volumes, each given with its DICOM files, is which sequence."""
        self._on_stage(Stage.READ)
        owners = {Path(path): volume for volume, paths in files.items() for path in paths}
        return {sequence: owners[path] for sequence, path in recognise_series(list(owners)).items()}

    def segment(
        self, images: dict[Sequence, sitk.Image], known: Fields, dicom_files: dict[str, list[str]], options: Fields
    ) -> Fields:
        """`known` is what `read_study` said of these images; `dicom_files` come from Slicer's database."""
        study = Study(images, known.get("sources", {}), tuple(known.get("warnings", ())))
        dicom = known.get("dicom", {})
        if dicom_files:
            from bratskit.study.dicom.roles import dicom_inventory

            own = {Sequence(key): [Path(path) for path in paths] for key, paths in dicom_files.items()}
            inventory = dicom_inventory(None, [], {}, own, set(Sequence))
            assert inventory
            if inventory.problem:
                raise BratsError(inventory.problem)
            for candidate in inventory.roles.values():
                candidate.check()
            study, dicom = (
                replace(study, sources={s: c.source for s, c in inventory.roles.items()}),
                _dicom_facts(inventory.dicom),
            )
        stored = self._loaded(options).segment(study, StageClock(self._on_stage)).stored(keep_aligned=True)
        return {"result": vars(replace(stored, dicom_link=dicom.get("link"))), "age_years": dicom.get("age_years")}

    def second_opinion(self, result: Fields, device: str) -> sitk.Image:
        self._on_stage(Stage.NETWORK)
        return second_opinion(StoredResult(**result), device)

    def open_result(self, folder: str) -> Fields:
        return vars(load_result(folder))

    def save_result(self, result: Fields, folder: str, overwrite: bool) -> str:
        save_result(StoredResult(**result), folder, overwrite=overwrite)
        return f"Wrote {folder}."

    def export(self, result: Fields, form: str, output: str, overwrite: bool) -> str:
        from bratskit.exam.exporting import export_result

        return export_result(StoredResult(**result), form, Path(output), overwrite=overwrite)

    def report(self, result: Fields, measured: Fields, options: Fields, output: str) -> str:
        from bratskit.report.page import report_html
        from bratskit.storage.dossier import ReportOptions

        stored, chosen = StoredResult(**result), ReportOptions(**options)
        with staged_file(Path(output)) as path:
            path.write_text(
                report_html(stored, measured, chosen.estimate(stored.labels, stored.sequences), chosen.label), "utf-8"
            )
        return f"Wrote {output}."

    def compare(self, result: Fields, baseline: str, nadir: str | None) -> list[str]:
        from bratskit.analysis.follow_up import compare, describe_comparison

        earlier = [load_result(folder, with_aligned=False) if folder else None for folder in (baseline, nadir)]
        assert earlier[0]
        return describe_comparison(compare(earlier[0], StoredResult(**result), earlier[1]))

    def radiomics(
        self, images: dict[Sequence, sitk.Image], are_aligned: bool, mask: sitk.Image, patient: Fields, params: str
    ) -> Fields:
        """The features, and the survival estimate or the reason for none."""
        from bratskit.radiomics.features import default_settings, settings_record, study_features
        from bratskit.storage.dossier import ReportOptions
        from bratskit.survival.wording import describe_estimate

        self._on_stage(Stage.PREPARE)
        aligned = (
            {Sequence(key): image for key, image in images.items()} if are_aligned else prepare(Study(images)).images()
        )
        settings = replace(default_settings(aligned, mask), params=Path(params) if params else None)
        estimate = ReportOptions(**patient).estimate(mask, aligned)
        return {
            "features": study_features(aligned, mask, settings),
            "settings": settings_record(settings),
            "estimate": estimate,
            "wording": describe_estimate(estimate) if isinstance(estimate, dict) else {},
        }
