"""Helps the adapters of real stacks to import them."""

import ctypes
import functools
import glob
import importlib.metadata
import importlib.util
import os
import runpy
import sys
from typing import Any

from . import Lacking


def installed_version(package: str, title: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        remedy = f"pip install {package}, or give --python a Python that has it: see docs/install.md"
        raise Lacking(f"{sys.executable} lacks {title} ({remedy})") from None


def load_nixl_first() -> None:
    """Loads NIXL's libraries, which crash if conda-forge's torch has loaded its own libprotobuf before them."""
    if not os.path.isdir(os.path.join(sys.prefix, "conda-meta")):
        return
    for folder in _folders_of(nixl_package()):
        for library in glob.glob(os.path.join(glob.escape(folder), "_bindings*.so")):
            ctypes.CDLL(library)


def nixl_package() -> str:
    """Names the package that `import nixl` will choose. That import cannot tell us, since it may import torch first."""
    for folder in _folders_of("torch"):
        cuda_version = runpy.run_path(os.path.join(folder, "version.py")).get("cuda")
        if cuda_version:
            return "nixl_cu" + cuda_version.split(".")[0]
    return "nixl_cu13" if _folders_of("nixl_cu13") else "nixl_cu12"


def _folders_of(package: str) -> list[str]:
    """Finds a package without importing it."""
    spec = importlib.util.find_spec(package)
    return list(spec.submodule_search_locations or ()) if spec else []


@functools.cache
def let_nixl_sleep() -> None:
    """Has the progress thread of each later NIXL agent sleep until an event comes.

    NIXL's Python API has it spin, so a few ranks would leave no core for anything else.
    """
    from nixl import _api

    new_agent = _api.nixlBind.nixlAgent

    def new_sleeping_agent(name: str, config: Any) -> Any:
        config.pthrDelay = 20_000  # This is the longest sleep, in microseconds.
        return new_agent(name, config)

    _api.nixlBind.nixlAgent = new_sleeping_agent
