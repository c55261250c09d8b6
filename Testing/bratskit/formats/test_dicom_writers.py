"""The three DICOM writers on small series, checked by other people's readers."""

import warnings
from contextlib import suppress
from dataclasses import replace

import highdicom
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from pydicom.dataelem import RawDataElement
from pydicom.tag import Tag
from pydicom.uid import MRImageStorage
from scipy import ndimage

from bratskit.base.errors import BratsError
from bratskit.formats.burnt_in import burnt_in_series
from bratskit.formats.dicom_seg import dicom_seg
from bratskit.formats.dicom_source import find_source
from bratskit.formats.rtstruct import rtstruct
from bratskit.formats.structures import Authorship, ExportStructure, RoiType
from bratskit.segmentation.labels import CATEGORY, Label
from bratskit.spatial.geometry import Grid, labels_on
from bratskit.spatial.rod import rod_mask
from bratskit.study.sequences import Sequence
from Testing.support.dicom_readers import dciodvfy_errors, needs_dciodvfy, rtstruct_masks, seg_masks, series_image
from Testing.support.dicom_writer import HEADERS, PATIENT, write_enhanced, write_series
from Testing.support.grids import grid_of
from Testing.support.studies import array

# A frame of 31 x 27 bits does not end on a byte.
OBLIQUE = grid_of((31, 27, 9), (1, 1.1, 3), (12, -8, 5))
SAGITTAL = grid_of((30, 26, 20), (1.1, 1, 1.2), (-90, 0, 90))
LAYOUTS = {
    "classic": (OBLIQUE, None),
    "sagittal": (SAGITTAL, None),
    "enhanced": (OBLIQUE, False),
    "enhanced as scanners write it": (SAGITTAL, True),
}


def scan_on(grid):
    return grid.image(np.random.default_rng(0).integers(0, 900, grid.shape).astype(np.float32))


def structure(name, mask, **changes):
    label = Label.EDEMA
    usual = ExportStructure(name, name, label.colour, CATEGORY, label.code, RoiType.ORGAN, Authorship.MODEL, mask)
    return replace(usual, **changes)


def ball_and_shell(grid):
    """They overlap, lie off centre, and the shell has a hole."""
    distances = grid.distances_mm(grid.corners().mean(0) + np.array([2, -1, 1]))
    shell = (distances > 4) & (distances < 9)
    return [
        structure("ball", grid.image(distances < 6)),
        structure("shell", grid.image(shell), authorship=Authorship.READER),
    ]


def export_all(series, mask_grid, structures, folder):
    source = find_source(mask_grid, Sequence.T1CE, None, series, with_image=True)
    for each in structures:
        source = source.extended_to(each.border_points())
    (folder / "burnt").mkdir(parents=True)
    dicom_seg(source, structures, "a model").save_as(folder / "seg.dcm", enforce_file_format=True)
    rtstruct(source, structures).save_as(folder / "rt.dcm", enforce_file_format=True)
    for image in burnt_in_series(source, structures, "T1ce"):
        image.save_as(folder / "burnt" / f"{image.InstanceNumber}.dcm", enforce_file_format=True)
    return folder


def errors_in(folder):
    return [error for name in ("seg.dcm", "rt.dcm", "burnt/1.dcm") for error in dciodvfy_errors(folder / name)]


@pytest.fixture(scope="module", params=LAYOUTS)
def exported(request, tmp_path_factory):
    grid, per_frame = LAYOUTS[request.param]
    folder = tmp_path_factory.mktemp("dicom")
    if per_frame is None:
        write_series(scan_on(grid), folder / "series", **HEADERS["t1ce"])
    else:
        write_enhanced(scan_on(grid), folder / "series" / "1", per_frame_geometry=per_frame, **HEADERS["t1ce"])
    return export_all(folder / "series", grid, ball_and_shell(grid), folder), grid


@pytest.fixture
def files(tmp_path):
    return write_series(scan_on(OBLIQUE), tmp_path / "series", **HEADERS["t1ce"])


def edit(files, keyword, value):
    """Write a value's bytes unchecked into each file, or delete it for None."""
    for path in files:
        dataset = pydicom.dcmread(path)
        tag = Tag(keyword)
        if value is None:
            del dataset[tag]
        else:
            padded = value + b" " * (len(value) % 2)
            dataset[tag] = RawDataElement(tag, dataset[tag].VR, len(padded), padded, 0, False, True)
        with warnings.catch_warnings(action="ignore"):
            dataset.save_as(path)


@needs_dciodvfy
def test_dciodvfy_finds_no_error_in_any_object(exported):
    folder, _ = exported
    paths = sorted(folder.rglob("*.dcm"))
    assert len(paths) > 10
    assert [error for path in paths for error in dciodvfy_errors(path)] == []


@needs_dciodvfy
def test_dciodvfy_would_notice_a_missing_attribute(exported, tmp_path):
    dataset = pydicom.dcmread(exported[0] / "seg.dcm")
    del dataset.SegmentationType
    dataset.save_as(tmp_path / "broken.dcm")
    assert dciodvfy_errors(tmp_path / "broken.dcm")


@pytest.mark.parametrize(("name", "read"), [("seg.dcm", seg_masks), ("rt.dcm", rtstruct_masks)])
def test_overlapping_structures_read_back_voxel_for_voxel(exported, name, read):
    folder, grid = exported
    masks = read(folder / name, grid)
    for each in ball_and_shell(grid):
        assert np.array_equal(masks[each.name], array(each.mask))
    dataset = pydicom.dcmread(folder / name)
    assert {keyword: str(dataset.get(keyword)) for keyword in PATIENT} == PATIENT


def test_highdicom_reads_the_segments_and_their_colour(exported):
    folder, grid = exported
    seg = highdicom.seg.segread(folder / "seg.dcm")
    assert seg.SegmentsOverlap == "YES"
    assert seg.get_volume().array.sum((0, 1, 2)).tolist() == [array(each.mask).sum() for each in ball_and_shell(grid)]
    colour = highdicom.color.CIELabColor.from_dicom_value(seg.SegmentSequence[0].RecommendedDisplayCIELabValue)
    assert colour.to_rgb() == pytest.approx(Label.EDEMA.colour, abs=1)


def test_each_frame_and_contour_names_the_image_that_it_lies_on(exported):
    folder, grid = exported
    headers = [pydicom.dcmread(path) for path in (folder / "series").iterdir()]
    numbers = {header.SOPInstanceUID: header.InstanceNumber for header in headers}
    named = [
        (frame.DerivationImageSequence[0].SourceImageSequence[0], frame.PlanePositionSequence[0].ImagePositionPatient)
        for frame in pydicom.dcmread(folder / "seg.dcm").PerFrameFunctionalGroupsSequence
    ]
    for contour in pydicom.dcmread(folder / "rt.dcm").ROIContourSequence[1].ContourSequence:
        named.append((contour.ContourImageSequence[0], contour.ContourData[:3]))
    for image, point in named:
        number = image.get("ReferencedFrameNumber", numbers[image.ReferencedSOPInstanceUID])
        assert grid.indices(np.array(point, float))[2] == pytest.approx(number - 1, abs=0.01)


def test_burnt_in_outlines_are_the_only_change_to_the_image(exported):
    folder, grid = exported
    image = series_image(folder / "burnt")
    assert Grid.of(image).matches(grid)
    voxels = array(image)
    original = array(scan_on(grid))
    ball, shell = (array(each.mask) > 0 for each in ball_and_shell(grid))
    assert np.array_equal(voxels != original, voxels > original.max())
    assert not (voxels != original)[~(ball | shell)].any()
    assert not (voxels != original)[ndimage.binary_erosion(ball) & ndimage.binary_erosion(shell)].any()

    header = pydicom.dcmread(folder / "burnt" / "1.dcm")
    level = int(header.ImageComments.partition("shell = ")[2].partition(".")[0])
    rim = shell & ~ndimage.binary_erosion(shell, ndimage.generate_binary_structure(3, 1)[1:2])
    assert (voxels[rim] == level).all()
    assert level > header.WindowCenter + header.WindowWidth / 2 > np.quantile(original, 0.99)

    source = pydicom.dcmread(next((folder / "series").iterdir()))
    for keyword in ("StudyInstanceUID", "FrameOfReferenceUID", *PATIENT):
        assert header.get(keyword) == source.get(keyword)
    assert header.SeriesInstanceUID != source.SeriesInstanceUID


def test_a_dashed_outline_is_half_of_the_solid_one(files):
    source = find_source(OBLIQUE, Sequence.T1CE, None, files[0].parent, with_image=True)
    shell = ball_and_shell(OBLIQUE)[1]
    solid, dashed = (
        np.array([image.pixel_array > 900 for image in burnt_in_series(source, [each], "T1ce")])
        for each in (shell, replace(shell, is_dashed=True))
    )
    assert solid[dashed].all()
    assert dashed.sum() / solid.sum() == pytest.approx(0.5, abs=0.1)


@needs_dciodvfy
@pytest.mark.parametrize("corner", [0, 7])
def test_a_structure_that_leaves_the_series_is_written_whole(files, tmp_path, corner):
    wide = OBLIQUE.with_margin(9)
    inside = wide.distances_mm(OBLIQUE.corners()[corner]) < 7
    export_all(files[0].parent, wide, [structure("ball", wide.image(inside))], tmp_path)
    assert np.array_equal(seg_masks(tmp_path / "seg.dcm", wide)["ball"], inside)
    assert np.array_equal(rtstruct_masks(tmp_path / "rt.dcm", wide)["ball"], inside)
    burnt = array(labels_on(series_image(tmp_path / "burnt"), wide))
    assert np.array_equal([ndimage.binary_fill_holes(plane > 900) for plane in burnt], inside)
    assert np.array_equal(burnt[~inside], array(labels_on(scan_on(OBLIQUE), wide))[~inside])
    assert errors_in(tmp_path) == []


def test_a_mask_on_another_lattice_is_refused(files):
    with pytest.raises(BratsError, match="does not lie on that DICOM series' grid"):
        find_source(OBLIQUE.with_spacing(1.3), Sequence.T1CE, None, files[0].parent)


@needs_dciodvfy
@pytest.mark.parametrize(
    ("keyword", "value", "written"),
    [
        ("PatientBirthDate", b"***", ""),
        ("PatientBirthDate", b"00000000", ""),
        ("PatientBirthDate", b"19641308", ""),
        ("PatientBirthDate", b"1964.08.12", "19640812"),
        ("PatientBirthDate", b"12.08.1964", ""),
        ("PatientSex", b"U", ""),
        ("PatientSex", b"female", "F"),
        ("StudyTime", b"10:00:00", "100000"),
        ("StudyTime", b"noon", ""),
        ("PatientName", None, ""),
        ("AccessionNumber", None, ""),
        ("SliceThickness", None, None),
        ("SOPClassUID", b"1234567890123", None),
    ],
)
def test_a_quirk_of_the_source_gives_valid_objects_and_no_warning(files, tmp_path, keyword, value, written):
    edit(files, keyword, value)
    with warnings.catch_warnings(action="error", category=UserWarning):
        export_all(files[0].parent, OBLIQUE, ball_and_shell(OBLIQUE), tmp_path)
    assert errors_in(tmp_path) == []
    seg = pydicom.dcmread(tmp_path / "seg.dcm")
    assert seg.ReferencedSeriesSequence[0].ReferencedInstanceSequence[0].ReferencedSOPClassUID == MRImageStorage
    if written is not None:
        assert seg.get(keyword) == written


@needs_dciodvfy
def test_images_that_each_have_a_series_uid_of_their_own_are_each_referred_to(files, tmp_path):
    for number, path in enumerate(files):
        edit([path], "SeriesInstanceUID", f"1.2.3.{number + 10}".encode())
    export_all(files[0].parent, OBLIQUE, ball_and_shell(OBLIQUE), tmp_path)
    assert errors_in(tmp_path) == []
    assert len(pydicom.dcmread(tmp_path / "seg.dcm").ReferencedSeriesSequence) == len(files)


def test_damaged_headers_give_an_export_or_one_line(files, tmp_path):
    random = np.random.default_rng(0)
    sound = files[0].read_bytes()
    header_length = len(sound) - 2 * OBLIQUE.size[0] * OBLIQUE.size[1]
    written = 0
    for trial in range(40):
        damaged = np.frombuffer(sound, np.uint8).copy()
        damaged[random.integers(132, header_length, 2)] = random.integers(0, 256, 2)
        files[0].write_bytes(damaged.tobytes())
        with suppress(BratsError), warnings.catch_warnings(action="error", category=UserWarning):
            export_all(files[0].parent, OBLIQUE, ball_and_shell(OBLIQUE)[:1], tmp_path / str(trial))
            written += 1
    assert written > 10


def test_orientations_that_differ_by_rounding_are_one_orientation(files, tmp_path):
    dataset = pydicom.dcmread(files[3])
    dataset.ImageOrientationPatient = [round(value + 1e-6, 7) for value in dataset.ImageOrientationPatient]
    dataset.save_as(files[3])
    structures = ball_and_shell(OBLIQUE)
    export_all(files[0].parent, OBLIQUE, structures, tmp_path)
    assert np.array_equal(seg_masks(tmp_path / "seg.dcm", OBLIQUE)["ball"], array(structures[0].mask))


@pytest.mark.parametrize(("charset", "name"), [("ISO_IR 100", "Groß^Jürgen"), ("ISO_IR 144", "Иванов^Пётр")])
def test_a_name_in_another_character_set_stays_the_same_name(tmp_path, charset, name):
    fields = dict(SpecificCharacterSet=charset, PatientName=name, StudyDescription=name)
    write_series(scan_on(OBLIQUE), tmp_path / "series", **fields)
    export_all(tmp_path / "series", OBLIQUE, ball_and_shell(OBLIQUE), tmp_path)
    for file in ("seg.dcm", "rt.dcm", "burnt/1.dcm"):
        dataset = pydicom.dcmread(tmp_path / file)
        assert dataset.PatientName == dataset.StudyDescription == name


@needs_dciodvfy
@pytest.mark.parametrize(
    ("keyword", "cause"), [("StudyInstanceUID", "no study UID"), ("FrameOfReferenceUID", "no frame of reference")]
)
def test_without_its_uids_a_series_can_only_be_burnt_in(files, tmp_path, keyword, cause):
    edit(files, keyword, None)
    source = find_source(OBLIQUE, Sequence.T1CE, None, files[0].parent, with_image=True)
    structures = ball_and_shell(OBLIQUE)
    with pytest.raises(BratsError, match=cause):
        dicom_seg(source, structures, "a model")
    with pytest.raises(BratsError, match=cause):
        rtstruct(source, structures)
    images = list(burnt_in_series(source, structures, "T1ce"))
    assert len({image.get(keyword) for image in images}) == 1
    images[0].save_as(tmp_path / "image.dcm", enforce_file_format=True)
    assert dciodvfy_errors(tmp_path / "image.dcm") == []


@needs_dciodvfy
def test_a_users_name_for_a_structure_stays_one_valid_value(files, tmp_path):
    name = "Vene\\von\nLabbé " + "ü" * 80
    export_all(files[0].parent, OBLIQUE, [replace(ball_and_shell(OBLIQUE)[0], name=name)], tmp_path)
    assert errors_in(tmp_path) == []
    assert pydicom.dcmread(tmp_path / "rt.dcm").StructureSetROISequence[0].ROIName.startswith("Vene/von Labbé üü")


POINTS = st.tuples(*[st.floats(-9, 9)] * 3).map(np.array)


@given(POINTS, POINTS, st.floats(0.5, 2))
def test_a_thin_rod_is_unbroken_on_thick_slices_and_no_wider_than_its_voxels(start, end, radius):
    grid = grid_of((40, 40, 9), (0.9, 0.9, 5.5), (12, -8, 5))
    start = start + grid.corners().mean(0)
    end = end + grid.corners().mean(0) + np.array([0, 0, 0.01])
    rod = rod_mask(start, end, radius)
    assert array(rod).sum() * Grid.of(rod).voxel_ml * 1000 == pytest.approx(
        np.pi * radius**2 * np.linalg.norm(end - start), rel=0.06
    )
    voxels = structure("rod", rod, axis=np.array([start, end])).voxels_on(grid)
    axis = np.linspace(start, end, 200)
    assert grid.values_at(voxels, axis).mean() > 0.98
    pieces, _ = ndimage.label(voxels, np.ones((3, 3, 3)))
    at_start, at_end = grid.values_at(pieces, np.array([start, end]))
    assert at_start == at_end > 0
    centres = grid.points(np.argwhere(voxels)[:, ::-1])
    distances = np.linalg.norm(centres[:, None] - axis, axis=2).min(1)
    assert distances.max() < max(radius, np.linalg.norm(grid.spacing) / 2) + 0.3


def test_a_speck_between_two_slices_keeps_a_voxel():
    speck = sitk.Image([1, 1, 1], sitk.sitkUInt8) + 1
    speck.SetSpacing([0.3] * 3)
    speck.SetOrigin(OBLIQUE.points(np.array([5, 6, 3.4])).tolist())
    assert np.argwhere(structure("speck", speck).voxels_on(OBLIQUE)).tolist() == [[3, 6, 5]]
