# runner run --trust smooth.yaml --html smooth.html
name: own/smooth
description: A kernel against a C function, and its speed, for each block size.
matrix:
  threads: [64, 128, 256, 512, 1024]
vars:
  n: 10000019
  bug: 0
steps:
  - c.load: {file: smooth.c}
    as: library
  - cuda.load: {file: smooth.cu, defines: {THREADS: $(threads), BUG: $(bug)}}
    as: module

  - mem.alloc: {shape: [$(n)], dtype: fp32, fill: {uniform: [0, 1], seed: 1}}
    as: on_host
  - mem.alloc: {shape: [$(n)], dtype: fp32, fill: {uniform: [0, 1], seed: 1}, memory: device}
    as: x
  - mem.alloc: {shape: [$(n)], dtype: fp32}
    as: want
  - mem.alloc: {shape: [$(n)], dtype: fp32, memory: device}
    as: got

  - c.call: {library: library, function: smooth, args: [{out: want}, {in: on_host}, {int64: $(n)}]}
  - cuda.bench:
      module: module
      entry: smooth
      grid: $(div(n + threads - 1, threads))
      block: $(threads)
      args: [{out: got}, {in: x}, {int64: $(n)}]
      bytes: $(x.size)
    as: smooth
  - compare: {actual: got, expected: want, ulp: 1}
