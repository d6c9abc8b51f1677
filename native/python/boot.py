"""The program that the interpreter starts with. It imports the package in child/, which comes as its first input."""

import sys

# Python has put the current folder first, where a file of anyone's could stand in for the standard library's.
sys.path[:] = [folder for folder in sys.path if folder]

import importlib.machinery
import json
import os
import types

PACKAGE = "_runner"
REQUESTS = os.fdopen(3, "rb")
SOURCES = json.loads(REQUESTS.readline())


class Importer:
    """Finds and runs the modules in SOURCES."""

    def find_spec(self, name: str, path: object, target: object = None) -> importlib.machinery.ModuleSpec | None:
        if name.partition(".")[0] != PACKAGE:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=name == PACKAGE)  # type: ignore[arg-type]

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        file = (module.__name__.partition(".")[2] or "__init__") + ".py"
        exec(compile(SOURCES[file], f"<runner>/{file}", "exec"), module.__dict__)


sys.meta_path.insert(0, Importer())  # type: ignore[arg-type]
importlib.import_module(PACKAGE + ".main").serve(REQUESTS)
