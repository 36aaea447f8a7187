"""Finds NVIDIA's libraries by their versioned names, which are all that PyTorch's wheels have."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path


def system_folders() -> list[Path]:
    ldconfig = shutil.which("ldconfig", path=f"{os.environ.get('PATH', '')}:/sbin:/usr/sbin")
    if not ldconfig:
        return []
    cache = subprocess.run([ldconfig, "-p"], capture_output=True, text=True, check=False).stdout
    return [Path(path).parent for path in re.findall(r"lib(?:cu|nvrtc).* => (.*)", cache)]


def candidate_folders() -> list[Path]:
    """The user's choice, then the wheels, whose versions PyTorch is timed with, then the rest."""
    folders = [Path(path) for path in os.environ.get("LD_LIBRARY_PATH", "").split(":") if path]
    for packages in sys.path:
        folders += sorted(Path(packages).glob("nvidia/*/lib"))
    roots = [Path(os.environ[key]) for key in ("CONDA_PREFIX", "CUDA_HOME") if key in os.environ]
    for root in [*roots, Path(sys.prefix), *sorted(Path("/usr/local").glob("cuda*"))]:
        folders += [root / "lib64", root / "lib", root / "extras" / "CUPTI" / "lib64"]
    return list(dict.fromkeys(folder.resolve() for folder in folders + system_folders()))


def find_libraries(linked: list[str], say: Callable[[str], None]) -> list[Path]:
    """The folders to search, in order. cuDNN loads NVRTC, and a trace loads CUPTI."""
    major = next(name for name in linked if name.startswith("libcublas")).rsplit(".", 1)[1]
    candidates = candidate_folders()
    used = set()
    for name in [*linked, f"libnvrtc.so.{major}", f"libcupti.so.{major}"]:
        folder = next((folder for folder in candidates if (folder / name).exists()), None)
        if folder:
            used.add(folder)
        remedy = f"NOT FOUND: install a PyTorch for CUDA {major}, or set LD_LIBRARY_PATH"
        say(f"{name:20} {folder or remedy}")
    return [folder for folder in candidates if folder in used]
