"""A seeded trial of alignment: python -m Testing.benchmarks.registration CASES [CASES ...] [--seed N] [--log FILE]

Each labelled case is scanned again, every sequence in a way of its own, and put together as a user's study would be.
Some are then offered a sequence of the case before them, or a mirror image of one of their own.
"""

import json
from argparse import ArgumentParser
from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from zlib import crc32

import numpy as np
import SimpleITK as sitk

from bratskit import BratsError, Sequence
from bratskit.preprocessing.alignment import Aligner, Misfit, place_by_partners
from bratskit.preprocessing.head import assemble_head
from bratskit.preprocessing.registration import as_pose
from bratskit.preprocessing.sampling import depth_inside_mm
from bratskit.preprocessing.scan import Scan
from bratskit.spatial.geometry import Grid, resample
from Testing.support.acquisition import Acquisition, acquire, distance_mm, mirrored, random_acquisition
from training.cases import find_cases

KINDS = {"moved": 0.55, "slab": 0.25, "in place": 0.2}
SLAB_REFERENCES = 0.1
STRANGER_SHARE = 0.5
MIRRORED_SHARE = 0.25
CLOSE_MM = 1.5
FAR_MM = 4


@dataclass(frozen=True)
class Rescan:
    kind: str
    acquisition: Acquisition
    scan: Scan


@dataclass(frozen=True)
class Attempt:
    """`error_mm` is against the published alignment.

    Where that is large, ITK fits the untouched images. `from_itk_mm` is our pose's distance from that fit, and
    `published_off_mm` the published alignment's.
    """

    case: str
    has_skull: bool
    kind: str = ""
    sequence: str = ""
    refusal: str = ""
    error_mm: float | None = None
    from_itk_mm: float | None = None
    published_off_mm: float | None = None

    @property
    def outcome(self):
        if self.refusal:
            return "left out or refused"
        if self.error_mm is None:
            return "accepted"
        if self.error_mm <= CLOSE_MM:
            return f"within {CLOSE_MM} mm"
        band = f"{CLOSE_MM} to {FAR_MM} mm" if self.error_mm <= FAR_MM else f"beyond {FAR_MM} mm"
        if self.published_off_mm <= CLOSE_MM:
            return band
        nearness = "within" if self.from_itk_mm <= CLOSE_MM else "over"
        return f"{band}, where ITK finds the published alignment off, and {nearness} {CLOSE_MM} mm from ITK's"


def planning_points(image):
    """Points in the brain or, in a head, in the tissue at its height: enough to plan a field of view on."""
    voxels = sitk.GetArrayViewFromImage(image)[:, ::4, ::4]
    points = Grid.of(image).points(np.argwhere(voxels > voxels.mean())[::5, ::-1] * (4, 4, 1))
    return points[points[:, 2] > points[:, 2].max() - 150]


def scanned_again(images, random):
    """A Rescan of each sequence. The T1ce does not move."""
    points = planning_points(images["t1ce"])
    rescans = {}
    for sequence, image in images.items():
        kind = str(random.choice(list(KINDS), p=list(KINDS.values())))
        acquisition = random_acquisition(random, points.mean(0), kind != "in place", kind == "slab")
        if sequence is Sequence.T1CE:
            acquisition = random_acquisition(random, points.mean(0), False, random.random() < SLAB_REFERENCES)
        rescans[sequence] = Rescan(kind, acquisition, Scan.of(acquire(image, points, acquisition), sequence))
    return rescans


def detail(image, grid):
    """The image without its shading, which leads mutual information astray by 10 mm and more in some cases."""
    voxels = resample(image, grid, pixel_type=sitk.sitkFloat32)
    return sitk.SmoothingRecursiveGaussian(voxels, 1.0) - sitk.SmoothingRecursiveGaussian(voxels, 4.0)


def itk_fit(fixed, moving, brain):
    """Where mutual information, which we do not use, puts an untouched image. The published alignment may be off."""
    grid = brain.grid.with_spacing(2.0)
    transform = sitk.Euler3DTransform(grid.corners().mean(0).tolist())
    method = sitk.ImageRegistrationMethod()
    method.SetMetricAsMattesMutualInformation(32)
    method.SetMetricSamplingStrategy(method.RANDOM)
    method.SetMetricSamplingPercentage(0.15, seed=1)
    # The outline is left out, since it is one mask's in all of a published case's images.
    method.SetMetricFixedMask(sitk.BinaryErode(grid.image(brain.on(grid)), [3, 3, 3]))
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(1.0, 0.01, 100, gradientMagnitudeTolerance=1e-8)
    method.SetOptimizerScales([60.0**2] * 3 + [1] * 3)
    method.SetInitialTransform(transform, inPlace=True)
    method.Execute(detail(fixed, grid), detail(moving, grid.with_margin(10).with_spacing(1.5)))
    return as_pose(transform)


def judged(attempt, head, rescan, images):
    """The attempt with its error: the mean over the part of the brain that the scan shows."""
    if misfit := head.misfits.get(attempt.sequence) or head.misfits.get(Sequence.T1CE):
        return replace(attempt, refusal=misfit.name)
    to_original = np.linalg.inv(rescan.acquisition.motion)
    pose = to_original @ head.poses[attempt.sequence]
    points = head.brain.grid.points(np.argwhere(head.brain.mask[::6, ::6, ::6])[:, ::-1] * 6)
    shown = points[depth_inside_mm(rescan.scan.grid.moved(to_original), points) > 0]
    attempt = replace(attempt, error_mm=distance_mm(pose, np.eye(4), shown))
    if attempt.error_mm <= CLOSE_MM:
        return attempt
    fit = itk_fit(images[Sequence.T1CE], images[attempt.sequence], head.brain)
    from_itk_mm = distance_mm(pose, fit, shown)
    return replace(attempt, from_itk_mm=from_itk_mm, published_off_mm=distance_mm(np.eye(4), fit, shown))


def offered(attempt, head, impostor):
    """The attempt to place a scan that does not belong, with every try that a study's own scans get."""
    *partners, (anchor, _) = [(head.scans[sequence], pose) for sequence, pose in head.poses.items()]
    placement = Aligner(anchor, head.brain).place(impostor)
    if placement is Misfit.NO_MATCH:
        placement = place_by_partners(impostor, partners, head.brain)
    return replace(attempt, refusal=placement.name if isinstance(placement, Misfit) else "")


def try_case(case, seed, strangers):
    """The case's attempts. `strangers` holds a scan of the last patient with a skull, and of the last without."""
    random = np.random.default_rng([seed, crc32(case.name.encode())])
    images = case.study().images
    attempt = Attempt(case.name, not Scan.of(images["t1ce"], "T1ce").is_plainly_brain)
    rescans = scanned_again(images, random)
    attempts = [replace(attempt, kind=rescans[s].kind, sequence=s) for s in rescans if s is not Sequence.T1CE]
    spare = rescans[random.choice([one.sequence for one in attempts])].scan
    patient, stranger = strangers.get(attempt.has_skull, (case.patient, None))
    strangers[attempt.has_skull] = (case.patient, spare)
    try:
        head = assemble_head({sequence: rescan.scan for sequence, rescan in rescans.items()})
    except BratsError as error:
        return [replace(one, refusal=str(error)) for one in attempts]

    from_t1ce = head.seen_from(Sequence.T1CE) if Sequence.T1CE in head.scans else head
    attempts = [judged(one, from_t1ce, rescans[one.sequence], images) for one in attempts]
    if random.random() < STRANGER_SHARE and patient != case.patient:
        attempts.append(offered(replace(attempt, kind="another head"), head, stranger))
    if random.random() < MIRRORED_SHARE:
        attempts.append(offered(replace(attempt, kind="mirrored"), head, Scan.of(mirrored(spare.image), "mirrored")))
    return attempts


def report(attempts):
    for kind in (*KINDS, "another head", "mirrored"):
        for has_skull in (False, True):
            group = [one for one in attempts if one.kind == kind and one.has_skull == has_skull]
            errors = [one.error_mm for one in group if one.error_mm is not None]
            median = f", median {np.median(errors):.2f} mm" if errors else ""
            counts = dict(sorted(Counter(one.outcome for one in group).items()))
            print(f"{kind}, {'with' if has_skull else 'no'} skull: n = {len(group)}{median}: {counts}")


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--log", type=Path, help="gets a line of JSON for each attempt")
    arguments = parser.parse_args()
    attempts = []
    strangers = {}
    for case in (case for folder in arguments.folders for case in find_cases(folder)):
        found = try_case(case, arguments.seed, strangers)
        attempts += found
        if arguments.log:
            with arguments.log.open("a", encoding="utf-8") as log:
                log.writelines(json.dumps(asdict(attempt)) + "\n" for attempt in found)
    report(attempts)


if __name__ == "__main__":
    main()
