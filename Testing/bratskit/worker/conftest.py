import sys

import pytest

# As Slicer 5.10's launcher does, it sets ITK's plugin folder and stays the interpreter's parent. Where the real one
# garbles an argument that is not ASCII, this one fails.
LAUNCHER = """#!/bin/sh
if printf %s "$*" | LC_ALL=C grep -q '[^ -~]'; then echo "garbled argument"; exit 1; fi
export ITK_AUTOLOAD_PATH="{folder}/plugins"
export PYTHONPATH="{folder}/site:$PYTHONPATH"
"{python}" "$@"
"""


@pytest.fixture
def launcher(tmp_path):
    """A stand-in for PythonSlicer. Its `plugins` and `site` folders lie beside it."""
    if sys.platform == "win32":
        pytest.skip("the launcher is a shell script")
    folder = tmp_path / "slicer"
    for name in ("plugins", "site"):
        (folder / name).mkdir(parents=True)
    path = folder / "PythonSlicer"
    path.write_text(LAUNCHER.format(folder=folder, python=sys.executable))
    path.chmod(0o755)
    return path
