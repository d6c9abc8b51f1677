"""Says which packages are installed, and in which versions."""

import contextlib
import functools
import importlib.machinery
import importlib.util
import sys
from typing import Any

from . import channel

_noted: set[str] = set()


def missing(modules: list[str]) -> list[str]:
    """Lists the modules that are not installed, and imports none."""
    return [name for name in modules if not _is_installed(name)]


def _is_installed(name: str) -> bool:
    if name in sys.modules:
        return True
    top, *parts = name.split(".")
    spec = importlib.util.find_spec(top)
    # find_spec would import the package that a module lies in, so that package's folders are searched here.
    for part in parts:
        if spec is None or spec.submodule_search_locations is None:
            return False
        spec = _find_in(part, list(spec.submodule_search_locations))
    return spec is not None


def _find_in(name: str, folders: list[str]) -> importlib.machinery.ModuleSpec | None:
    for folder in folders:
        loaders: list[Any] = [
            (importlib.machinery.ExtensionFileLoader, importlib.machinery.EXTENSION_SUFFIXES),
            (importlib.machinery.SourceFileLoader, importlib.machinery.SOURCE_SUFFIXES),
        ]
        spec = importlib.machinery.FileFinder(folder, *loaders).find_spec(name)
        if spec is not None:
            return spec
    return None


def note_import(name: str) -> None:
    """Tells the worker the version of each package that provides a module."""
    if "." in name or name in sys.stdlib_module_names or name in _noted:
        return
    _noted.add(name)
    # The import must not fail for a damaged record of some other package.
    with contextlib.suppress(Exception):
        for distribution in _providers().get(name, ()):
            channel.send({"package": f"{distribution.name} {distribution.version}"})


@functools.cache
def _providers() -> dict[str, list[Any]]:
    """Gives the distributions that provide each top-level module."""
    # This import is slow, and a case that uses only the standard library never comes here.
    import importlib.metadata

    # packages_distributions does the same, but takes seconds where torch is installed.
    providers: dict[str, list[Any]] = {}
    for distribution in importlib.metadata.distributions():
        listed = distribution.read_text("top_level.txt") or distribution.read_text("RECORD") or ""
        for name in {line.partition("/")[0].partition(".")[0] for line in listed.splitlines()}:
            providers.setdefault(name, []).append(distribution)
    return providers
