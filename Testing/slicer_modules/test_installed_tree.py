import shutil
import subprocess
import sys

import pytest

from Testing.support.data import REPOSITORY

HEAVY = [
    "torch",
    "openvino",
    "cc3d",
    "isal",
    "safetensors",
    "rich",
    "skimage",
    "highdicom",
    "jinja2",
    "sklearn",
    "gdcm",
]


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_both_self_tests_pass_from_the_installed_extension_with_only_what_slicer_ships(tmp_path):
    stand_in = REPOSITORY / "Testing" / "slicer_modules" / "cmake"
    subprocess.run(["cmake", "-S", REPOSITORY, "-B", tmp_path / "build", f"-DSlicer_DIR={stand_in}"], check=True)
    subprocess.run(["cmake", "--install", tmp_path / "build", "--prefix", tmp_path], check=True)
    modules = tmp_path / "qt-scripted-modules"
    # Slicer tries every script in this folder as a module.
    assert sorted(path.name for path in modules.glob("*.py")) == ["BratsSegmenter.py", "BratsSurvival.py"]
    program = f"""
import sys
sys.path[:0] = [{str(modules)!r}, {str(REPOSITORY)!r}]
from Testing.slicer_modules.desktop.application import Application
app = Application()
for name, module in app.modules.items():
    getattr(module, name + "Test")().runTest()
app.reset()
ours = [module for name, module in sys.modules.items() if name.lower().startswith("brats")]
print(all(module.__file__.startswith(sys.path[0]) for module in ours), set(sys.modules) & set({HEAVY}))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout == "True set()\n", done.stderr[-3000:]
    assert "Traceback" not in done.stderr
