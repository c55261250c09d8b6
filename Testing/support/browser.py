"""A headless Chromium that opens a local file, and is told to use no network."""

import os
import shutil
import subprocess
import tempfile

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]


def browse(page, *options):
    """What the browser prints."""
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        line = [BROWSER, *_FLAGS, *as_root, f"--user-data-dir={profile}", *options, page.absolute().as_uri()]
        return subprocess.run(line, capture_output=True, encoding="utf-8", check=True, timeout=180).stdout
