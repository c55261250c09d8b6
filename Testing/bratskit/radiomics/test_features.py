import csv
import json

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

import bratskit
from bratskit import BratsError
from bratskit.preprocessing.prepare import prepare
from bratskit.radiomics.features import region_mask, study_features
from bratskit.radiomics.region import FEATURE_NAMES, Binning, RegionFeatures
from bratskit.radiomics.settings import FeatureSettings
from bratskit.spatial.geometry import Grid, labels_on
from Testing.support.data import DATA, REAL_CASE, needs_data
from Testing.support.grids import grid_of
from Testing.support.pyradiomics_reference import reference_extractor
from Testing.support.studies import array, command, refusal, write_study

pytestmark = pytest.mark.filterwarnings("ignore:::radiomics")


def assert_parity(ours, theirs):
    assert list(ours) == list(theirs)
    assert ours == pytest.approx({name: float(np.real(value)) for name, value in theirs.items()}, rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("seed", range(24))
def test_random_regions_agree_with_pyradiomics(seed):
    random = np.random.default_rng(seed)
    grid = grid_of(random.integers(6, 18, 3).tolist(), random.uniform(0.5, 3, 3))
    field = ndimage.gaussian_filter(random.normal(size=grid.shape), random.choice([0, 0.7, 2]))
    mask = field > np.quantile(field, random.uniform(0.2, 0.9))
    voxels = ndimage.gaussian_filter(random.normal(random.choice([0, 500]), 300, grid.shape), random.choice([0, 1]))
    voxels = voxels.astype(np.int16) if seed % 2 else voxels
    binning, settings = (Binning(count=16), {"binCount": 16}) if seed % 3 == 0 else (Binning(), {})
    theirs = reference_extractor(**settings).execute(grid.image(voxels), grid.image(mask))
    assert_parity(RegionFeatures(mask, grid.spacing[::-1]).of(voxels, binning), theirs)


@pytest.mark.parametrize("kind", ["one slice", "one grey level", "gaps"])
def test_flat_regions_agree_with_pyradiomics(kind):
    grid = grid_of((9, 9, 9))
    mask, voxels = np.zeros(grid.shape, bool), np.random.default_rng(0).uniform(0, 200, grid.shape)
    mask[
        {"one slice": np.s_[4, 1:8, 2:6], "one grey level": np.s_[1:4, 1:8, 2:6], "gaps": np.s_[::2, ::3, 2:6]}[kind]
    ] = True
    voxels = np.full(grid.shape, 40.0) if kind == "one grey level" else voxels
    assert_parity(
        RegionFeatures(mask, np.ones(3)).of(voxels, Binning()),
        reference_extractor().execute(grid.image(voxels), grid.image(mask)),
    )


@needs_data
def test_a_real_study_agrees_with_pyradiomics_on_its_files():
    study, mask = bratskit.load_study(REAL_CASE), bratskit.load_mask(next(REAL_CASE.glob("*seg*")))
    theirs = {
        f"{sequence}_{region}_{name}": value
        for sequence in ("flair", "t1ce")
        for region in ("wt", "tc", "et")
        for inside in [Grid.of(mask).image(region_mask(array(mask), region))]
        for name, value in reference_extractor().execute(study.images[sequence], inside).items()
    }
    assert len(theirs) == 432
    assert_parity(study_features(prepare(study).images(), mask), theirs)


IBSI_TAGS = {
    "shape": "MeshVolume morph_volume VoxelVolume morph_vol_approx SurfaceArea morph_area_mesh "
    "SurfaceVolumeRatio morph_av "
    "Sphericity morph_sphericity Maximum3DDiameter morph_diam MajorAxisLength morph_pca_maj_axis "
    "MinorAxisLength morph_pca_min_axis LeastAxisLength morph_pca_least_axis Elongation morph_pca_elongation "
    "Flatness morph_pca_flatness",
    "firstorder": "Mean stat_mean Variance stat_var Skewness stat_skew Median stat_median Minimum stat_min "
    "10Percentile stat_p10 90Percentile stat_p90 Maximum stat_max InterquartileRange stat_iqr Range stat_range "
    "MeanAbsoluteDeviation stat_mad RobustMeanAbsoluteDeviation stat_rmad Energy stat_energy "
    "RootMeanSquared stat_rms Entropy ih_entropy Uniformity ih_uniformity",
    "glcm": "MaximumProbability cm_joint_max JointAverage cm_joint_avg SumSquares cm_joint_var "
    "JointEntropy cm_joint_entr "
    "DifferenceAverage cm_diff_avg DifferenceVariance cm_diff_var DifferenceEntropy cm_diff_entr "
    "SumAverage cm_sum_avg SumEntropy cm_sum_entr JointEnergy cm_energy Contrast cm_contrast Id cm_inv_diff "
    "Idn cm_inv_diff_norm Idm cm_inv_diff_mom Idmn cm_inv_diff_mom_norm InverseVariance cm_inv_var "
    "Correlation cm_corr Autocorrelation cm_auto_corr ClusterTendency cm_clust_tend ClusterShade cm_clust_shade "
    "ClusterProminence cm_clust_prom Imc1 cm_info_corr1 Imc2 cm_info_corr2",
    "glrlm": "ShortRunEmphasis rlm_sre LongRunEmphasis rlm_lre LowGrayLevelRunEmphasis rlm_lgre "
    "HighGrayLevelRunEmphasis rlm_hgre ShortRunLowGrayLevelEmphasis rlm_srlge ShortRunHighGrayLevelEmphasis rlm_srhge "
    "LongRunLowGrayLevelEmphasis rlm_lrlge LongRunHighGrayLevelEmphasis rlm_lrhge GrayLevelNonUniformity rlm_glnu "
    "GrayLevelNonUniformityNormalized rlm_glnu_norm RunLengthNonUniformity rlm_rlnu "
    "RunLengthNonUniformityNormalized rlm_rlnu_norm RunPercentage rlm_r_perc GrayLevelVariance rlm_gl_var "
    "RunVariance rlm_rl_var RunEntropy rlm_rl_entr",
}


@needs_data
def test_the_ibsi_phantom_gives_the_consensus_values():
    image, mask = (sitk.ReadImage(DATA / "radiomics" / f"ibsi_{name}.nii.gz") for name in ("phantom", "mask"))
    ours = RegionFeatures(array(mask) > 0, Grid.of(mask).spacing[::-1]).of(array(image), Binning(1))
    # pyradiomics divides the covariance of the positions by n, and IBSI by n - 1.
    count = array(mask).sum()
    ours |= {name: value * np.sqrt(count / (count - 1)) for name, value in ours.items() if name.endswith("AxisLength")}
    with (DATA / "radiomics" / "ibsi_reference_values.csv").open(encoding="utf-8-sig") as file:
        consensus = {row["tag"].removesuffix("_3D_avg"): row for row in csv.DictReader(file)}
    for kind, pairs in IBSI_TAGS.items():
        for name, tag in zip(pairs.split()[::2], pairs.split()[1::2], strict=True):
            value, tolerance = float(consensus[tag]["reference value"]), float(consensus[tag]["tolerance"])
            assert float(f"{ours[f'original_{kind}_{name}']:.3g}") == pytest.approx(value, abs=tolerance + 1e-9), name
    assert ours["original_firstorder_Kurtosis"] - 3 == pytest.approx(
        float(consensus["stat_kurt"]["reference value"]), abs=1e-3
    )


def test_an_absent_region_and_one_voxel_have_every_name():
    mask, voxels = np.zeros((5, 5, 5), bool), np.full((5, 5, 5), 7.0)
    absent = RegionFeatures(mask, np.ones(3)).of(voxels, Binning())
    mask[2, 2, 2] = True
    single = RegionFeatures(mask, np.ones(3)).of(voxels, Binning())
    assert list(absent) == list(single) == FEATURE_NAMES
    assert np.isnan(list(absent.values())).all()
    assert [single[f"original_{name}"] for name in ("shape_MeshVolume", "firstorder_Mean")] == pytest.approx([1 / 6, 7])
    assert np.isnan(single["original_glcm_Contrast"])


def test_a_mask_on_another_grid_is_resampled_and_one_elsewhere_is_refused(clean):
    images, name = clean.prepared.images(), "flair_wt_original_firstorder_Mean"
    expected = study_features(images, clean.labels)
    assert study_features(images, sitk.DICOMOrient(clean.labels, "SAR")) == expected
    coarse = labels_on(clean.labels, grid_of((90, 90, 60), (1.3, 1.3, 2), (0, 9, 9)))
    assert study_features(images, coarse)[name] == pytest.approx(expected[name], rel=0.02)
    coarse.SetOrigin((200, 0, 0))
    with pytest.raises(BratsError, match="outside the brain"):
        study_features(images, coarse)


def test_without_t1ce_only_the_whole_tumor_has_features(clean):
    mask = (clean.labels > 0) * bratskit.Label.UNSPECIFIED.value
    assert len(study_features(clean.prepared.images(), mask, FeatureSettings(regions=("wt",)))) == 144
    with pytest.raises(BratsError, match="'tc' needs the tumor's parts"):
        study_features(clean.prepared.images(), mask)


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_command_segments_first_or_takes_masks_and_records_its_settings(
    case, clean, images, study_folder, tmp_path
):
    assert command("features", study_folder, "-o", tmp_path / "a.csv", "--device", "cpu").returncode == 0
    expected = study_features(clean.prepared.images(), clean.labels)
    assert {
        name: float(value) for name, value in read_rows(tmp_path / "a.csv")[0].items() if name != "study"
    } == pytest.approx(expected)
    assert json.loads((tmp_path / "a.settings.json").read_text())["bin_width"] == 25
    assert "--overwrite" in refusal(command("features", study_folder, "-o", tmp_path / "a.csv"))

    hostile = write_study(images | {"seg": case.truth}, tmp_path / "=1+1 Jürgen")
    done = command(
        "features",
        hostile,
        study_folder,
        "--segmentation",
        "*_seg.nii.gz",
        "--sequences",
        "t2",
        "--regions",
        "ed",
        "-o",
        tmp_path / "b.csv",
    )
    assert done.returncode == 1
    assert "0 masks for case" in done.stderr
    (row,) = read_rows(tmp_path / "b.csv")
    assert row["study"] == "'=1+1 Jürgen"
    assert float(row["t2_ed_original_shape_VoxelVolume"]) == (array(case.truth) == 2).sum()


def test_a_parameter_file_is_run_by_pyradiomics(study_folder, saved_result, tmp_path):
    reference_extractor()
    params = tmp_path / "params.yaml"
    params.write_text("imageType:\n  LoG: {sigma: [2.0]}\nfeatureClass:\n  glszm: [ZoneEntropy]\n")
    arguments = ["features", study_folder, "--segmentation", saved_result, "--params", params, "-o"]
    assert command(*arguments, tmp_path / "a.csv").returncode == 0
    assert float(read_rows(tmp_path / "a.csv")[0]["t1ce_et_log-sigma-2-0-mm-3D_glszm_ZoneEntropy"]) > 0
    params.write_text("featureClass: [nonsense")
    assert "not a valid pyradiomics parameter file" in refusal(command(*arguments, tmp_path / "b.csv"))
