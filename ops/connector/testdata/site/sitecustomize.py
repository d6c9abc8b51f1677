"""With this folder in PYTHONPATH, a test can plant a bug in an installed stack, or record the lines that it executes.

PLANT is JSON with `file` (the end of a path), `old` and `new`. The file is changed only as it is imported.
LINES_OF is a part of the paths to record, and LINES_TO the file to which all processes append.
"""

import importlib.machinery
import json
import os
import sys


def plant(file, old, new):
    get_code = importlib.machinery.SourceFileLoader.get_code

    def get_changed_code(loader, name):
        if not loader.path.endswith(file):
            return get_code(loader, name)
        source = loader.get_source(name)
        if source.count(old) != 1:
            sys.exit(f"{file} has {old!r} {source.count(old)} times")
        return compile(source.replace(old, new), loader.path, "exec")

    importlib.machinery.SourceFileLoader.get_code = get_changed_code


def record_lines(part, log):
    descriptor = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    monitoring = sys.monitoring
    tool = monitoring.COVERAGE_ID

    def on_start(code, offset):
        if part in code.co_filename:
            monitoring.set_local_events(tool, code, monitoring.events.LINE)
        return monitoring.DISABLE

    def on_line(code, line):
        os.write(descriptor, f"{code.co_filename}:{line}\n".encode())
        return monitoring.DISABLE

    monitoring.use_tool_id(tool, "lines")
    monitoring.register_callback(tool, monitoring.events.PY_START, on_start)
    monitoring.register_callback(tool, monitoring.events.LINE, on_line)
    monitoring.set_events(tool, monitoring.events.PY_START)


if "PLANT" in os.environ:
    plant(**json.loads(os.environ["PLANT"]))
if "LINES_OF" in os.environ:
    record_lines(os.environ["LINES_OF"], os.environ["LINES_TO"])
