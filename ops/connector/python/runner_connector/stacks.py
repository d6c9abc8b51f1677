"""Helps the adapters of real stacks to import them."""

import ctypes
import functools
import glob
import importlib.metadata
import importlib.util
import os
import sys
from typing import Any

from . import Lacking


def installed_version(package: str, title: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        remedy = f"pip install {package}, or give --python a Python that has it; in a source tree, see make connectors"
        raise Lacking(f"{sys.executable} lacks {title} ({remedy})") from None


def load_nixl_first() -> None:
    """Loads NIXL's libraries, which crash if conda-forge's torch has loaded its own libprotobuf before them."""
    if not os.path.isdir(os.path.join(sys.prefix, "conda-meta")):
        return
    spec = importlib.util.find_spec("nixl_cu12")
    for folder in (spec and spec.submodule_search_locations) or ():
        for library in glob.glob(os.path.join(glob.escape(folder), "_bindings*.so")):
            ctypes.CDLL(library)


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
