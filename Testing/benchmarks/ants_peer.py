"""Registers the template to one case with ANTs. It runs in an environment of its own, which has antspyx.

python ants_peer.py TEMPLATE T1 LABELS OUTPUT_FOLDER PRESET VOXEL_MM
"""

import json
import sys
import time
from pathlib import Path

import ants

LINEAR = 0


def main(template_path, t1_path, labels_path, output, preset, voxel_mm):
    folder = Path(output)
    folder.mkdir(parents=True, exist_ok=True)
    spacing = [float(voxel_mm)] * 3
    template = ants.resample_image(ants.image_read(template_path), spacing, interp_type=LINEAR)
    t1 = ants.resample_image(ants.image_read(t1_path), spacing, interp_type=LINEAR)
    labels = ants.resample_image_to_target(ants.image_read(labels_path), t1, "nearestNeighbor")
    healthy = labels.new_image_like((labels.numpy() == 0).astype("float32"))

    wall = time.perf_counter()
    processor = time.process_time()
    ants.registration(t1, template, preset, mask=healthy, outprefix=f"{folder}/")
    seconds = {"wall": time.perf_counter() - wall, "processor": time.process_time() - processor}
    (folder / "1InverseWarp.nii.gz").unlink()
    (folder / "seconds.json").write_text(json.dumps(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
