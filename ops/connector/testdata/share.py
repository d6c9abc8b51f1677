"""Prints the share of each file's statements, within functions, that a log of site/sitecustomize.py has."""

import ast
import collections
import os
import pathlib
import sys

executed = collections.defaultdict(set)
for entry in pathlib.Path(sys.argv[1]).read_text().splitlines():
    path, _, line = entry.rpartition(":")
    executed[path].add(int(line))

for path, lines in sorted(executed.items()):
    statements = set()
    for function in ast.walk(ast.parse(pathlib.Path(path).read_text())):
        if isinstance(function, ast.FunctionDef):
            body = function.body[1:] if ast.get_docstring(function) else function.body
            statements |= {node for top in body for node in ast.walk(top) if isinstance(node, ast.stmt)}
    # A compound statement spans its body, which cannot run without it.
    hit = sum(not lines.isdisjoint(range(node.lineno, node.end_lineno + 1)) for node in statements)
    if statements:
        print(f"{os.path.basename(path):20} {hit:5} of {len(statements):5} {hit / len(statements):4.0%}")
