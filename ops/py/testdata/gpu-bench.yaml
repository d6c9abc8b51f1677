name: py/gpu-bench
description: A bench counts the work on every stream, and outlives a crash of Python.
requires: [cuda]
timeout: 2min
steps:
  - py.load:
      arrays: torch
      source: |
        import os, torch

        torch.cuda.init()
        side = torch.cuda.Stream()

        def aside(x):
            with torch.cuda.stream(side):
                torch.cuda._sleep(10_000_000)
                x.add_(1)

        def is_pinned(x):
            return x.is_pinned()
    as: code
  - {mem.alloc: {size: 64, memory: pinned}, as: pinned}
  - {py.call: {object: code, function: is_pinned, args: [pinned]}, expect: {value: true}}
  - {mem.alloc: {size: 64, memory: device, fill: zero}, as: x}
  - {py.bench: {object: code, function: aside, args: [x], bytes: 64, iterations: 3}, as: timed}
  # No GPU does ten million cycles in a millisecond.
  - assert: timed.p50_us > 1000
  - compare: {actual: x, expected: {byte: 1}}

  - {py.call: {object: code, function: os.abort}, error: crash}
  - compare: {actual: x, expected: {byte: 1}}
  - {py.load: {module: builtins, arrays: raw}, as: again}
  - {py.call: {object: again, function: id, args: [x]}, error: stale}
  - py.call: {object: again, function: id, args: [pinned]}
