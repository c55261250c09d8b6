"""A seeded trial of alignment: python -m Testing.benchmarks.registration CASES [CASES ...] [--seed N] [--log FILE]

Each labelled case is scanned again, every sequence in a way of its own, and prepared as a user's study would be.
Then a sequence of the case before it, and a mirror image of one of its own, are offered to its reference.
"""

import json
import time
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from zlib import crc32

import numpy as np
import SimpleITK as sitk

import bratskit
from bratskit.preprocessing.alignment import Aligner, Misfit
from bratskit.preprocessing.brain import Brain
from bratskit.preprocessing.registration import RigidRegistration, as_pose
from bratskit.preprocessing.sampling import depth_inside_mm
from bratskit.preprocessing.scan import Scan
from bratskit.spatial.geometry import Grid
from Testing.support.acquisition import acquire, mirrored, random_acquisition
from training.cases import find_cases

KINDS = {"moved": 0.55, "slab": 0.25, "in place": 0.2}
SLAB_REFERENCES = 0.1
MIRRORED_SHARE = 0.3
CLOSE_MM = 1.5
FAR_MM = 4


def planning_points(image):
    """Points in the brain or, in a head, in the tissue at its height: enough to plan a field of view on."""
    voxels = sitk.GetArrayViewFromImage(image)[:, ::4, ::4]
    points = Grid.of(image).points(np.argwhere(voxels > voxels.mean())[::5, ::-1] * (4, 4, 1))
    return points[points[:, 2] > points[:, 2].max() - 150]


def scanned_again(images, random):
    """For each sequence: its kind of trial, its acquisition and its new image. The T1ce does not move."""
    points = planning_points(images["t1ce"])
    scans = {}
    for sequence, image in images.items():
        kind = str(random.choice(list(KINDS), p=list(KINDS.values())))
        acquisition = random_acquisition(random, points.mean(0), kind != "in place", kind == "slab")
        if sequence == "t1ce":
            acquisition = random_acquisition(random, points.mean(0), False, random.random() < SLAB_REFERENCES)
        scans[sequence] = (kind, acquisition, acquire(image, points, acquisition))
    return scans


def distance_mm(pose, other, points):
    difference = (pose - other)[:3]
    return float(np.linalg.norm(points @ difference[:, :3].T + difference[:, 3], axis=1).mean())


def try_study(images, scans, row):
    """The prepared study, if it was not refused, and a row for each sequence but the T1ce."""
    start = time.process_time()
    try:
        study = bratskit.Study({sequence: scan for sequence, (_, _, scan) in scans.items()})
        prepared = bratskit.prepare(study, trust_roles=True)
    except bratskit.BratsError as error:
        return None, [row | {"kind": kind, "refused": str(error)} for s, (kind, _, _) in scans.items() if s != "t1ce"]
    row = row | {"seconds": time.process_time() - start}
    points = prepared.grid.points(np.argwhere(prepared.brain[::6, ::6, ::6])[:, ::-1] * 6)
    rows = []
    for sequence, (kind, acquisition, scan) in scans.items():
        if sequence == "t1ce":
            continue
        rows.append(row | {"kind": kind, "sequence": sequence, "slices": [acquisition.plane, acquisition.slice_mm]})
        if {sequence, "t1ce"} & set(prepared.left_out):
            rows[-1]["refused"] = str(prepared.left_out)
            continue
        pose = np.linalg.inv(acquisition.motion) @ as_pose(prepared.transforms[sequence])
        shown = points[depth_inside_mm(Grid.of(scan).moved(np.linalg.inv(acquisition.motion)), points) > 0]
        rows[-1]["error_mm"] = distance_mm(pose, np.eye(4), shown)
        if rows[-1]["error_mm"] > CLOSE_MM:
            # The published alignment may itself be off, which the untouched images then show.
            original = RigidRegistration(Scan.of(images["t1ce"], ""), prepared.grid.image(prepared.brain))
            fit = original.refine(Scan.of(images[sequence], ""), np.eye(4), original.brain.everywhere)
            rows[-1]["from_original_fit_mm"] = distance_mm(pose, fit.pose, shown)
    return prepared, rows


def try_impostor(prepared, image, row):
    reference = Scan.of(prepared.study.images[prepared.study.reference], "")
    placement = Aligner(reference, Brain(prepared.grid, prepared.brain, False)).place(Scan.of(image, ""))
    return row | {"refused": placement.name} if isinstance(placement, Misfit) else row


def trial(cases, seed):
    earlier = {}
    for case in cases:
        random = np.random.default_rng([seed, crc32(case.name.encode())])
        images = case.study().images
        has_skull = not Scan.of(images["t1ce"], "").is_plainly_brain
        row = {"case": case.name, "skull": has_skull}
        scans = scanned_again(images, random)
        prepared, rows = try_study(images, scans, row)
        yield from rows
        impostor = scans[random.choice([sequence for sequence in scans if sequence != "t1ce"])][2]
        patient, stranger = earlier.get(has_skull, (case.patient, None))
        earlier[has_skull] = (case.patient, impostor)
        if prepared and patient != case.patient:
            yield try_impostor(prepared, stranger, row | {"kind": "another head"})
        if prepared and random.random() < MIRRORED_SHARE:
            yield try_impostor(prepared, mirrored(impostor), row | {"kind": "mirrored"})


def outcome(row):
    if "refused" in row:
        return "left out or refused"
    if "error_mm" not in row:
        return "accepted"
    if row["error_mm"] <= CLOSE_MM:
        return f"within {CLOSE_MM} mm"
    band = f"{CLOSE_MM} to {FAR_MM} mm" if row["error_mm"] <= FAR_MM else f"beyond {FAR_MM} mm"
    return f"{band}, as the originals fit" if row["from_original_fit_mm"] <= CLOSE_MM else band


def report(rows):
    for kind in (*KINDS, "another head", "mirrored"):
        for has_skull in (False, True):
            group = [row for row in rows if row["kind"] == kind and row["skull"] == has_skull]
            errors = [row["error_mm"] for row in group if "error_mm" in row]
            median = f", median {np.median(errors):.2f} mm" if errors else ""
            counts = dict(sorted(Counter(map(outcome, group)).items()))
            print(f"{kind}, {'with' if has_skull else 'no'} skull: n = {len(group)}{median}: {counts}")


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--log", type=Path, help="gets a line of JSON for each attempt")
    arguments = parser.parse_args()
    rows = []
    for row in trial([case for folder in arguments.folders for case in find_cases(folder)], arguments.seed):
        rows.append(row)
        if arguments.log:
            with arguments.log.open("a", encoding="utf-8") as log:
                print(json.dumps(row), file=log)
    report(rows)
