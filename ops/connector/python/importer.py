"""Makes the package runner_connector importable, from the sources that come with the runner."""

import importlib
import importlib.machinery
import linecache
import sys
import types
from typing import Any

PACKAGE = "runner_connector"


class Importer:
    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, path: object, target: object = None) -> importlib.machinery.ModuleSpec | None:
        stem = name.replace(".", "/")
        for file in (f"{stem}.py", f"{stem}/__init__.py"):
            if file in self.sources:
                loader: Any = self
                return importlib.machinery.ModuleSpec(name, loader, origin=file, is_package=file != f"{stem}.py")
        return None

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        text = self.sources[module.__spec__.origin]
        # The path is absolute, so that the runner cannot take it for a file beside the scenario.
        # Tracebacks leave out the frames under <runner>.
        file = ("<runner>/" if module.__name__ == f"{PACKAGE}.host" else "/<built in>/") + module.__spec__.origin
        linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
        exec(compile(text, file, "exec"), module.__dict__)


def install(sources: dict[str, str]) -> None:
    if PACKAGE not in sys.modules:
        importer: Any = Importer(sources)
        sys.meta_path.insert(0, importer)
        importlib.import_module(PACKAGE)


def new_host(sources: dict[str, str], adapter: Any, options: dict[str, Any] | None, trusted: bool) -> Any:
    install(sources)
    host = importlib.import_module(PACKAGE + ".host")
    return host.Handle(host.Host(adapter, options or {}, trusted))
