"""The atlas's fit on labelled BraTS folders: beside ANTs, under known warps, and in other poses.

python -m Testing.benchmarks.anatomy peer CASE... --ants-python PYTHON --cache FOLDER
python -m Testing.benchmarks.anatomy known CASE...
python -m Testing.benchmarks.anatomy templates
"""

import argparse
import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit import Sequence
from bratskit.analysis.midline import side_of
from bratskit.anatomy import atlas_files
from bratskit.anatomy.atlas import load_atlas
from bratskit.anatomy.atlas_files import TEMPLATE_GRID
from bratskit.anatomy.biopsy import suggest_biopsy
from bratskit.anatomy.brain_map import Tissue
from bratskit.anatomy.distances import MaskObstacle
from bratskit.anatomy.location import locate
from bratskit.anatomy.names import Lobe, Parcel
from bratskit.spatial.geometry import Grid, labels_on, resample
from bratskit.spatial.overlap import dice
from Testing.support.grids import grid_of, patient_points
from Testing.support.studies import array
from Testing.support.template_head import Patient, bulge, turned

NEAR_MM = 10
LOBE_OF_PARCEL = np.array([-1, *(list(Lobe).index(parcel.lobe) for parcel in Parcel)])


def as_in_a_result(patient):
    """All that a result folder keeps without --keep-aligned: the T1ce at 2 mm."""
    every_other = np.s_[::2, ::2, ::2]
    return Patient(
        {Sequence.T1CE: patient.images[Sequence.T1CE][every_other]}, patient.brain[every_other], patient.labels
    )


def file_of(folder, name):
    return next(folder.glob(f"*_{name}.nii.gz"))


def read_patient(folder):
    images = {sequence: sitk.ReadImage(file_of(folder, sequence.value)) for sequence in Sequence}
    brain = (images[Sequence.T1CE] != 0) | (images[Sequence.T1] != 0)
    return Patient(images, brain, sitk.ReadImage(file_of(folder, "seg")))


def tumor_points(labels, region):
    return Grid.of(labels).points(np.argwhere(region.mask(array(labels)))[::5, ::-1])


def ants_map(folder, arguments):
    """A function from the patient's points to the template's, and ANTs' times. Its files are kept."""
    # ANTs cannot parse a path with the brackets that some presets have in their names.
    preset = re.sub(r"\W", "", arguments.preset)
    output = arguments.cache / f"{preset}-{arguments.voxel_mm}" / folder.name
    if not (output / "seconds.json").exists():
        template = atlas_files._data_file("templates/MNI152_T1_1mm_brain.nii.gz")
        inputs = [template, file_of(folder, "t1"), file_of(folder, "seg")]
        script = Path(__file__).with_name("ants_peer.py")
        line = [arguments.ants_python, script, *inputs, output, arguments.preset, arguments.voxel_mm]
        subprocess.run(list(map(str, line)), check=True)
    warp = sitk.ReadImage(output / "1Warp.nii.gz")
    affine = sitk.AffineTransform(sitk.ReadTransform(output / "0GenericAffine.mat"))
    matrix = np.reshape(affine.GetMatrix(), (3, 3))
    shift = affine.TransformPoint((0, 0, 0))

    def in_template(points):
        indices = Grid.of(warp).indices(points).T[::-1]
        steps = [ndimage.map_coordinates(part, indices, order=1) for part in np.moveaxis(array(warp), -1, 0)]
        return (points + np.column_stack(steps)) @ matrix.T + shift

    return in_template, json.loads((output / "seconds.json").read_text())


def ventricle_dices(patient, grid, maps):
    """Each map's ventricles against the fluid within 6 mm of any of them.

    The fluid is what is bright in the T2 and dark in the FLAIR, neither of which the registrations saw.
    """
    healthy = (array(labels_on(patient.brain, grid)) > 0) & (array(labels_on(patient.labels, grid)) == 0)
    t2, flair = (array(resample(patient.images[s], grid))[healthy] for s in (Sequence.T2, Sequence.FLAIR))
    is_fluid = t2 / np.median(t2) > 2 * flair / np.median(flair)
    points = patient_points(grid)[healthy]
    found = [TEMPLATE_GRID.values_at(load_atlas().ventricles, in_template(points)) for in_template in maps]
    either = np.zeros(grid.shape, bool)
    either[healthy] = np.any(found, axis=0)
    is_near = ndimage.distance_transform_edt(~either, grid.spacing[::-1])[healthy] <= 6
    return [dice(ventricles, is_fluid & is_near) for ventricles in found]


def beside_ants(folder, arguments):
    patient = read_patient(folder)
    theirs, seconds = ants_map(folder, arguments)
    maps = {"T1": patient.mapped(), "result": as_in_a_result(patient).mapped()}
    row = {"ANTs wall s": seconds["wall"], "ANTs processor s": seconds["processor"]}
    row |= {f"{name}: fitted": not brain_map.fault for name, brain_map in maps.items()}
    if any(brain_map.fault for brain_map in maps.values()):
        return row

    grid = Grid.of(maps["T1"].atlas.parcels)
    ants_dice, *dices = ventricle_dices(patient, grid, [theirs, *(each.in_template for each in maps.values())])
    row["ANTs: ventricle Dice"] = ants_dice
    points = brain_points(maps["T1"])
    is_near = MaskObstacle(patient.labels).roughly(points, NEAR_MM) < NEAR_MM
    for (name, brain_map), ventricle_dice in zip(maps.items(), dices, strict=True):
        location = locate(brain_map, patient.labels)
        there = theirs(tumor_points(patient.labels, location.region))
        lobes = LOBE_OF_PARCEL[TEMPLATE_GRID.values_at(load_atlas().parcels, there)]
        row[f"{name}: lobe agrees"] = list(Lobe)[np.bincount(lobes[lobes >= 0]).argmax()] is location.site.lobe
        row[f"{name}: side agrees"] = side_of(there[:, 0]) == location.site.side
        row[f"{name}: ventricle Dice"] = ventricle_dice
        row[f"{name}: ventricles no worse"] = ventricle_dice >= ants_dice
        row |= spread(f"{name}, from ANTs", brain_map.in_template(points), theirs(points))
        row |= spread(f"{name}, at the tumor", brain_map.in_template(points[is_near]), theirs(points[is_near]))
        row[f"{name}: vessels mL"] = brain_map.volume_ml(Tissue.VESSELS)

    best = suggest_biopsy(maps["T1"], patient.labels).entries[0]
    row["best entry is clear"] = all(hit.source == "atlas" for hit in best.trajectory.hits)
    row["window mm"] = best.window_mm
    return row


def brain_points(brain_map):
    return Grid.of(brain_map.tissues).points(np.argwhere(array(brain_map.mask(Tissue.BRAIN)))[::300, ::-1])


def spread(name, ours, theirs):
    median, high = np.quantile(np.linalg.norm(ours - theirs, axis=1), [0.5, 0.95])
    return {f"{name}: median mm": median, f"{name}: 95% mm": high}


def under_known_changes(folder, _):
    """How far the map of a changed head lies from the map of the head itself, carried through the change."""
    whole = read_patient(folder)
    patient = whole.only(Sequence.T1)
    plain = patient.mapped()
    location = locate(plain, patient.labels)
    grid = Grid.of(patient.labels)
    points = brain_points(plain)
    septum = points[np.linalg.norm(plain.in_template(points) - (0, 0, 12), axis=1).argmin()]
    pose = turned((25, -15, 30), (30, -20, 10))
    mirror = np.diag([-1.0, 1, 1, 1])
    thick = grid_of((240, 240, 30), (1, 1, 5.5), (12, 0, 0), points.mean(0))
    tilted = grid_of((220, 220, 220), centre=(pose @ [*points.mean(0), 1])[:3])
    changes = {
        "tilted": (
            patient.moved(pose).resampled(tilted),
            sitk.AffineTransform(pose[:3, :3].ravel(), pose[:3, 3]).GetInverse(),
        ),
        "mirrored": (patient.moved(mirror), sitk.ScaleTransform(3, (-1, 1, 1))),
        "5.5 mm slices": (patient.resampled(thick), sitk.Transform()),
        "T1ce at 2 mm": (as_in_a_result(whole), sitk.Transform()),
        "FLAIR alone": (whole.only(Sequence.FLAIR), sitk.Transform()),
    }
    pushes = {f"pushed {push_mm} mm": push_mm for push_mm in (5, 10)}
    for name, push_mm in pushes.items():
        warp = bulge(grid, septum, push_mm * plain.midline.leftward, 25)
        changes[name] = (patient.resampled(grid, warp), warp)

    row = {}
    for name, (changed, to_plain) in changes.items():
        brain_map = changed.mapped()
        row[f"{name}: fitted"] = not brain_map.fault
        if brain_map.fault:
            continue
        sides = np.array([-1 if name == "mirrored" else 1, 1, 1])
        points = brain_points(brain_map)
        if name in pushes:
            points = points[np.linalg.norm(points - septum, axis=1) < 40]
        expected = plain.in_template(np.array([to_plain.TransformPoint(point) for point in points])) * sides
        row |= spread(name, brain_map.in_template(points), expected)
        found = locate(brain_map, changed.labels)
        row[f"{name}: same lobe"] = found.site.lobe is location.site.lobe
        opposite = {"left": "right", "right": "left", "both": "both"}[location.site.side]
        row[f"{name}: right side"] = found.site.side == (opposite if name == "mirrored" else location.site.side)
        true_shift_mm = sides[0] * location.leftward_shift_mm + pushes.get(name, 0)
        row[f"{name}: shift error mm"] = abs(found.leftward_shift_mm - true_shift_mm)
    return row


def match_templates():
    """Which of the package's two templates each atlas belongs to: the correlation of its maps with their tissues."""
    labelled = atlas_files.LabelAtlas("neuromorphometrics")
    harvard_oxford = dict(atlas_files.probability_maps("harvard_oxford"))
    juelich = dict(atlas_files.probability_maps("juelich"))

    def total(maps, word):
        return sum(percent.astype(np.float32) for name, percent in maps.items() if word in name)

    fluid_maps = {
        "Harvard-Oxford's lateral ventricles": total(harvard_oxford, "Lateral_Ventric"),
        "Neuromorphometrics' lateral ventricles": labelled.mask("Lateral_Ventricle"),
    }
    white_maps = {"Jülich's tracts": total(juelich, "WM_").clip(max=100)}
    for path in sorted(atlas_files._data_file("templates").glob("*.nii.gz")):
        voxels = array(resample(sitk.ReadImage(path, sitk.sitkFloat32), TEMPLATE_GRID))
        for name, expected in (fluid_maps | white_maps).items():
            around = ndimage.binary_dilation(expected > expected.max() / 4, iterations=2)
            correlation = np.corrcoef(expected[around], voxels[around])[0, 1]
            print(f"{path.name}: {name}: {correlation if name in white_maps else -correlation:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["peer", "known", "templates"])
    parser.add_argument("cases", type=Path, nargs="*")
    parser.add_argument("--ants-python", help="an interpreter that has antspyx")
    parser.add_argument("--cache", type=Path, default=Path("ants-cache"))
    parser.add_argument("--preset", default="SyN")
    parser.add_argument("--voxel-mm", type=int, default=2)
    arguments = parser.parse_args()

    if arguments.check == "templates":
        match_templates()

    columns = defaultdict(list)
    for folder in arguments.cases:
        row = (beside_ants if arguments.check == "peer" else under_known_changes)(folder, arguments)
        print(folder.name, json.dumps({name: round(float(value), 2) for name, value in row.items()}), flush=True)
        for name, value in row.items():
            columns[name].append(value)
    for name, values in columns.items():
        if isinstance(values[0], bool | np.bool_):
            print(f"{name}: {sum(values)} of {len(values)}")
        else:
            print(f"{name}: median {np.median(values):.2f}, from {min(values):.2f} to {max(values):.2f}")


if __name__ == "__main__":
    main()
