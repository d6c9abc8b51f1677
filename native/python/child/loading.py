"""Loads modules, and tells the scenario's own from the installed ones.

A local module lies in a folder that the case has added to sys.path. It is forgotten when its case ends,
and a bundle carries it. An installed module stays for later cases.
"""

import base64
import importlib
import importlib.machinery
import importlib.util
import linecache
import os
import sys
import types
import zlib
from collections.abc import Sequence
from typing import Any

from . import channel, gpu, packages, values

installed_folders = [os.path.abspath(folder) for folder in sys.path]
# local_folders holds the folders of the case's scenarios and files.
local_folders: list[str] = []

_path_at_start = list(sys.path)
_folder_at_start = os.open(".", os.O_PATH)
_local_names: set[str] = set()
_inline_files: set[str] = set()
_has_local_extension = False


def start() -> None:
    sys.meta_path.insert(sys.meta_path.index(importlib.machinery.PathFinder), _Finder())


def _longest_match(path: str, folders: Sequence[str]) -> int:
    """Gives the length of the deepest folder that holds the path, or 0."""
    return max((len(folder) for folder in folders if path.startswith(folder.rstrip("/") + "/")), default=0)


def _added_folders() -> list[str]:
    """Lists the folders that the case has added to sys.path. Packages add folders of their own, which do not count."""
    added = [os.path.abspath(folder) for folder in sys.path if folder not in _path_at_start]
    return local_folders + [folder for folder in added if not _longest_match(folder, installed_folders)]


def _is_local(path: str) -> bool:
    # A virtual environment may lie within the scenario's folder, and that folder within one of PYTHONPATH.
    local_depth = _longest_match(path, _added_folders())
    return local_depth > 0 and local_depth >= _longest_match(path, installed_folders)


def is_installed(path: str) -> bool:
    return _longest_match(path, installed_folders) > 0 and not _is_local(path)


class _UncachedLoader(importlib.machinery.SourceFileLoader):
    """Leaves no __pycache__ beside a scenario, and never takes an edited file for its earlier version."""

    def get_code(self, name: str) -> types.CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class _Finder:
    """Finds what Python's own PathFinder finds. It tells the worker before the module runs, which may crash."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        global _has_local_extension
        spec = importlib.machinery.PathFinder.find_spec(name, path, target)
        if spec is None:
            return None
        # A namespace package has folders, and no file.
        place = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
        if not _is_local(os.path.abspath(place)):
            packages.note_import(name)
            return spec

        _local_names.add(name)
        if spec.origin:
            channel.send({"file": os.path.abspath(place)})
        if isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            spec.loader = _UncachedLoader(name, place)
        if isinstance(spec.loader, importlib.machinery.ExtensionFileLoader):
            _has_local_extension = True
        return spec


def _add_folder(folder: str) -> None:
    if folder not in local_folders:
        local_folders.append(folder)
        sys.path.insert(0, folder)
    # A step may have written a module since the folder was last listed.
    sys.path_importer_cache.pop(folder, None)


def _enter(folder: str) -> None:
    """Makes the scenario's folder the current one. A process on another machine may not have it."""
    if os.path.isdir(folder):
        os.chdir(folder)
        _add_folder(folder)


def import_module(folder: str, name: str) -> dict[str, Any]:
    _enter(folder)
    return values.hold(importlib.import_module(name))


def load_file(folder: str, path: str, data: str) -> dict[str, Any]:
    """Imports a file, of which data is the content, under the name that `import` would give it."""
    _enter(folder)
    _add_folder(os.path.dirname(path))
    name = os.path.basename(path).rpartition(".")[0].replace(".", "_")
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == path:
            return values.hold(sys.modules[name])
        name += "_"

    source = base64.b64decode(data)
    code = compile(source, path, "exec", dont_inherit=True)
    _show_lines(path, importlib.util.decode_source(source), first_line=1)
    return _run(name, code)


def load_source(folder: str, text: str, file: str, first_line: int) -> dict[str, Any]:
    """Runs source that stands in a scenario. Its frames get the scenario's own file and lines."""
    _enter(folder)
    _show_lines(file, text, first_line)
    try:
        code = compile("\n" * (first_line - 1) + text, file, "exec", dont_inherit=True)
    except SyntaxError as error:
        # Python has quoted the file on disk, whose indentation its caret does not allow for.
        error.text = linecache.getline(file, error.lineno or 0)
        raise
    # The name follows from the text, so that pickle finds a class in any process that has loaded the same text.
    return _run(f"inline_{zlib.crc32(text.encode()):08x}", code)


def _show_lines(file: str, text: str, first_line: int) -> None:
    """Gives tracebacks and the inspect module the text of a file. Triton reads its kernels that way."""
    lines = linecache.getlines(file) if file in _inline_files else []
    added = [line + "\n" for line in text.removesuffix("\n").split("\n")]
    lines += ["\n"] * (first_line - 1 - len(lines))
    lines[first_line - 1 : first_line - 1 + len(added)] = added
    linecache.cache[file] = (len(text), None, lines, file)  # With no time, the entry is never checked against a file.
    _inline_files.add(file)


def _run(name: str, code: types.CodeType) -> dict[str, Any]:
    module = types.ModuleType(name)
    module.__file__ = code.co_filename
    module.__spec__ = importlib.machinery.ModuleSpec(name, None, origin=code.co_filename)
    _local_names.add(name)
    sys.modules[name] = module
    try:
        exec(code, module.__dict__)
    except BaseException:
        sys.modules.pop(name, None)
        raise
    gpu.wait()
    return values.hold(module)


def forget_local_modules() -> bool:
    """Has the next case import its own modules afresh. It reports False if that cannot be done."""
    for name in _local_names:
        sys.modules.pop(name, None)
    _local_names.clear()
    for file in list(linecache.cache):
        if file in _inline_files or _is_local(file):
            linecache.cache.pop(file, None)
    _inline_files.clear()

    for folder in list(sys.path_importer_cache):
        if _is_local(os.path.abspath(folder) + "/"):
            del sys.path_importer_cache[folder]
    added = _added_folders()
    of_packages = [path for path in sys.path if path not in _path_at_start and os.path.abspath(path) not in added]
    _path_at_start.extend(of_packages)
    sys.path[:] = _path_at_start
    local_folders.clear()
    os.fchdir(_folder_at_start)
    return not _has_local_extension
