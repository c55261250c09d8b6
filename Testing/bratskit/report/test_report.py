import json
import re

import numpy as np
import pytest
import SimpleITK as sitk

from bratskit.analysis.focus import tumor_focus
from bratskit.base.choices import Plane
from bratskit.formats.seg_nrrd import write_seg_nrrd
from bratskit.rendering.overlay import slice_picture
from bratskit.rendering.solid_view import solid_views
from Testing.support.studies import command


@pytest.mark.parametrize("orientation", ["LPS", "RAI"])
def test_a_left_sided_tumor_is_drawn_on_the_side_marked_l(clean, orientation):
    anatomy, labels = (sitk.DICOMOrient(image, orientation) for image in (clean.prepared.anatomy(), clean.labels))
    slices = [slice_picture(anatomy, labels, plane, tumor_focus(labels)) for plane in (Plane.AXIAL, Plane.CORONAL)]
    for picture in (*slices, *solid_views(anatomy, labels, "left")[:2]):
        coloured_columns = np.nonzero(np.ptp(np.array(picture), axis=2) > 60)[1]
        assert coloured_columns.mean() > 0.55 * picture.width


def test_run_writes_a_self_contained_report_and_report_follows_an_edit(study_folder, clean, tmp_path):
    done = command(
        "run", study_folder, "-o", tmp_path, "--age", "63,5", "--label", "<script>x</script>", "--device", "cpu"
    )
    assert (done.returncode, done.stderr) == (0, "")
    page, survival = (tmp_path / "report.html").read_text("utf-8"), json.loads((tmp_path / "survival.json").read_text())
    assert "<script" not in page
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}
    assert all(
        text in page
        for text in ("63.5 years", f"{survival['probability_long']:.0%}", "unedited", "not a medical device")
    )
    assert f"{clean.summary()['volumes_ml']['whole']:.1f} mL" in page
    assert (tmp_path / "features.csv").is_file()

    assert command("report", tmp_path).returncode == 0
    assert json.loads((tmp_path / "survival.json").read_text()) == survival

    write_seg_nrrd(sitk.ChangeLabel(clean.labels, {4: 2}), clean.segments, tmp_path / "segmentation.seg.nrrd")
    assert "no enhancing tumor" in command("report", tmp_path, "--age", 63).stderr
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(
        text in page for text in ("The mask was edited", "no enhancing tumor", "FLAIR lesions", "Non-enhancing core")
    )
    assert "Necrosis" not in page
    assert not (tmp_path / "survival.json").exists()


def test_a_study_without_t1ce_or_without_a_tumor_still_gets_a_report(study_folder, result_folder, clean, tmp_path):
    named = [part for name in ("flair", "t1", "t2") for part in (f"--{name}", study_folder / f"case_{name}.nii.gz")]
    assert command("run", *named, "-o", tmp_path / "out", "--age", 50).returncode == 0
    assert "Tumor, unspecified" in (tmp_path / "out" / "report.html").read_text("utf-8")
    write_seg_nrrd(clean.labels * 0, clean.segments, result_folder / "segmentation.seg.nrrd")
    assert command("report", result_folder).returncode == 0
    assert "no tumor" in (result_folder / "report.html").read_text("utf-8")
