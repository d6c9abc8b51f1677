name: triton_copy
timeout: 2min
matrix:
  mebibytes: [16, 256]
steps:
  - py.require: {modules: [torch, triton]}
  - {mem.alloc: {size: $(mebibytes * MiB), memory: device}, as: from}
  - {mem.alloc: {size: $(mebibytes * MiB), memory: device}, as: to}
  - {py.load: {file: triton_copy.py, arrays: torch}, as: code}
  - py.bench: {object: code, function: copy, args: [out: to, in: from], iterations: 101}
    as: ours
  - compare: {actual: to, expected: from}
  - {py.call: {object: code, function: do_bench, args: [to, from]}, as: timed}
  - {metric: {lower: {p50_us: $(timed.value)}}, as: theirs}
