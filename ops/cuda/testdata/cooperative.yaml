name: cooperative
description: A kernel is launched cooperatively if it calls grid.sync(), or if the step says so.
steps:
  - {cuda.load: {file: barriers.cu}, as: m}
  - {mem.alloc: {shape: [1], dtype: int32, memory: device, fill: zero}, as: arrived}
  - {mem.alloc: {shape: [1], dtype: int32, memory: device, fill: {values: [1000]}}, as: seen}
  - cuda.bench: {module: m, entry: all_arrive, grid: 16, block: 2, args: [arrived, seen]}
  - compare: {actual: seen, expected: {values: [32]}}
  - {cuda.launch: {module: m, entry: all_arrive, grid: 100000, block: 2, args: [arrived, seen]}, error: invalid}
  - cuda.launch: {module: m, entry: count, grid: 100000, block: 1, args: [arrived]}
  - compare: {actual: arrived, expected: {values: [100032]}}
  - cuda.launch: {module: m, entry: count, grid: 100000, block: 1, cooperative: true, args: [arrived]}
    error: invalid
---
name: pointers
description: The target of a pointer_to reaches the kernel, and each run of a bench gets it afresh.
steps:
  - cuda.load:
      source: |
        struct Job { int n; int *out; };
        __global__ void k(Job *job) { *job->out = ++job->n; }
    as: m
  - {mem.alloc: {shape: [1], dtype: int32, memory: device}, as: got}
  - cuda.bench: {module: m, entry: k, grid: 1, block: 1, args: [{pointer_to: [{int32: 6}, {out: got}]}]}
  - compare: {actual: got, expected: {values: [7]}}
