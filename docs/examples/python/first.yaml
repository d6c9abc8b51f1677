# runner run --trust first.yaml
name: python/first
description: A Python object keeps a buffer between steps, and works on it in place.
vars: {bug: 0}
steps:
  - py.require: {modules: [numpy]}
  - py.load:
      source: |
        class Sum:
            def __init__(self, total):
                self.total = total

            def add(self, rows, skip=0):
                self.total += rows[skip:].sum(axis=0, dtype=rows.dtype)
                return len(rows)
    as: code
  - {mem.alloc: {shape: [3], dtype: int32, fill: zero}, as: total}
  - {mem.alloc: {shape: [2, 3], dtype: int32, fill: {series: [1, 1]}}, as: rows}

  - {py.call: {object: code, function: Sum, args: [total]}, as: adder}
  - py.call: {object: adder, function: add, args: [in: rows], kwargs: {skip: $(bug)}}
    expect: {value: 2}
  - compare: {actual: total, expected: {values: [5, 7, 9]}}
