import json
import shutil

import numpy as np
import pytest
import SimpleITK as sitk

from bratskit import BratsError
from bratskit.base.choices import Model
from bratskit.formats.seg_nrrd import write_seg_nrrd
from bratskit.segmentation.weights import shipped_weights
from Testing.support.data import DATA, needs_data
from Testing.support.studies import agreement, array, write_study
from training.cases import Case, find_cases, patient_of
from training.segmentation.cache import cache_cases
from training.segmentation.recipe import load_recipe
from training.splits import split_cases


def test_brats_2023_decathlon_and_corrected_results_give_the_same_labels(case, images, saved_result, tmp_path):
    names = {"flair": "t2f", "t1": "t1n", "t1ce": "t1c", "t2": "t2w"}
    write_study(
        images | {"seg": sitk.ChangeLabel(case.truth, {4: 3})}, tmp_path / "BraTS-GLI-00001-000", "B-{}.nii.gz", names
    )
    write_study({"BRATS_001": sitk.JoinSeries(list(images.values()))}, tmp_path / "Task01" / "imagesTr", "{}.nii.gz")
    write_study(
        {"BRATS_001": sitk.ChangeLabel(case.truth, {1: 2, 2: 1, 4: 3})}, tmp_path / "Task01" / "labelsTr", "{}.nii.gz"
    )
    labels = {"0": "background", "1": "edema", "2": "non-enhancing tumor", "3": "enhancing tumour"}
    (tmp_path / "Task01" / "dataset.json").write_text(json.dumps({"labels": labels}))
    write_seg_nrrd(case.truth, (), shutil.copytree(saved_result, tmp_path / "corrected") / "segmentation.seg.nrrd")
    cases = find_cases(tmp_path)
    assert len(cases) == 3
    assert all(agreement(found.truth(), case.truth) == 1 for found in cases)
    first, *others = (
        cached.load().voxels.numpy()
        for cached in cache_cases(cases, load_recipe("default").network, tmp_path / ".cache")
    )
    assert all(np.array_equal(first, other) for other in others)


def test_the_cache_follows_an_edit(case, result_folder, tmp_path):
    spec = load_recipe("default").network
    (before,) = cache_cases(find_cases(result_folder), spec, tmp_path / "cache")
    write_seg_nrrd(sitk.ChangeLabel(case.truth, {2: 0}), (), result_folder / "segmentation.seg.nrrd")
    (after,) = cache_cases(find_cases(result_folder), spec, tmp_path / "cache")
    assert (
        (before.load().voxels.numpy()[4] > 1).sum()
        > (after.load().voxels.numpy()[4] > 1).sum()
        == np.isin(array(case.truth), (1, 4)).sum()
    )


def test_folds_cover_everyone_once_and_never_part_a_patients_scans():
    names = [f"BraTS-GLI-{i:05d}-00{scan}" for i in range(9) for scan in (0, 1)] + [
        "BraTS2021_00003",
        "Brats17_TCIA_201_1",
        "Brats18_TCIA01_201_1",
    ]
    cases = [Case(name, None, None) for name in names]
    assert len({case.patient for case in cases}) == 10
    folds = [split_cases(cases, 7, 0, (k, 5)) for k in range(1, 6)]
    assert sorted(case.name for _, held_out in folds for case in held_out) == sorted(names)
    assert not any({c.patient for c in seen} & {c.patient for c in held_out} for seen, held_out in folds)
    assert split_cases(cases, 7, 0.2) == split_cases(cases, 7, 0.2) != split_cases(cases, 8, 0.2)


def test_a_patient_whom_the_starting_weights_saw_is_never_held_out_and_a_small_set_holds_one_out():
    cases = [Case(name, None, None) for name in ("BraTS-GLI-00001-000", "new")]
    for seed in range(5):
        assert split_cases(cases, seed, 0.2, seen_cases=["BraTS2021_00001"]) == (cases[:1], cases[1:])
    assert split_cases(cases[1:], 0, 0.2) == (cases[1:], [])


def test_a_misspelt_recipe_key_is_named(small_recipe):
    path = small_recipe("baid")
    path.write_text("epoch = 3\n" + path.read_text())
    with pytest.raises(BratsError, match="'epoch'"):
        load_recipe(str(path))


@needs_data
@pytest.mark.parametrize("model", [Model.UNET3D, Model.UNET2D])
def test_the_shipped_weights_list_their_cases_and_none_is_a_test_patient(model):
    seen = set(map(patient_of, shipped_weights(model).seen_cases))
    assert patient_of("Brats18_CBICA_APY_1") in seen
    assert not seen & {patient_of(path.stem) for path in DATA.glob("*dev/*.npz")}
