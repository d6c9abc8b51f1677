name: arguments
description: Every kind of argument arrives, also in a struct of wide alignment.
steps:
  - cuda.load:
      source: |
        #include <cuda_bf16.h>
        #include <cuda_fp16.h>
        #include <stdint.h>
        struct Inner { int16_t s; double d; };
        struct alignas(32) Outer { int8_t c; Inner inner; const float *in; };
        namespace ns {
        template <typename T> __global__ void echo(bool b, Outer o, T *out, __half h, __nv_bfloat16 g, uint64_t u, void *null) {
          T got[] = {T(b), T(o.c), T(o.inner.s), T(o.inner.d), *o.in, __half2float(h), __bfloat162float(g), T(u >> 63), T(!null), T(gridDim.z), T(blockDim.y)};
          for (int i = 0; i < 11; i++) out[i] = got[i];
        }
        template __global__ void echo(bool, Outer, float *, __half, __nv_bfloat16, uint64_t, void *);
        }
        __global__ void nothing() {}
    as: m
  - {mem.alloc: {shape: [1], dtype: fp32, memory: pinned, fill: {values: [5]}}, as: x}
  - {mem.alloc: {shape: [11], dtype: fp32, memory: device}, as: got}
  - cuda.launch:
      module: m
      entry: ns::echo<float>
      grid: [1, 1, 3]
      block: [1, 2]
      shared: 60KiB
      args:
        - bool: true
        - struct: [{int8: -2}, {struct: [{int16: 3}, {fp64: 4.5}]}, {in: x}]
        - out: got
        - fp16: 6
        - bf16: 7
        - uint64: 18446744073709551615
        - pointer: 0
    as: ran
  - assert: ran.time_us > 0
  - compare: {actual: got, expected: {values: [1, -2, 3, 4.5, 5, 6, 7, 1, 1, 3, 2]}}
  - cuda.launch: {module: m, entry: nothing, grid: 1, block: 1, args: []}
  - {cuda.launch: {module: m, entry: nothing, grid: 1, block: 2048, args: []}, error: invalid}
  - {cuda.launch: {module: m, entry: nothing, grid: 1, block: 1, args: [got]}, error: invalid}
---
name: vectors
description: The vector types in a struct arrive if they have their alignment, and are refused without it.
steps:
  - cuda.load:
      source: |
        struct Tile { int n; int2 size; float *out; };
        struct Color { char c; float4 rgba; };
        __global__ void echo(Tile t, Color c) {
          float got[] = {float(t.n), float(t.size.x), float(t.size.y), float(c.c), c.rgba.x, c.rgba.y, c.rgba.z, c.rgba.w};
          for (int i = 0; i < 8; i++) t.out[i] = got[i];
        }
    as: m
  - {mem.alloc: {shape: [8], dtype: fp32, memory: device}, as: got}
  - cuda.launch:
      module: m
      entry: echo
      grid: 1
      block: 1
      args:
        - struct: [{int32: 1}, {struct: [{int32: 2}, {int32: 3}]}, {out: got}]
        - struct: [{int8: 4}, {struct: [{fp32: 5}, {fp32: 6}, {fp32: 7}, {fp32: 8}], align: 16}]
    error: invalid
  - cuda.launch:
      module: m
      entry: echo
      grid: 1
      block: 1
      args:
        - struct: [{int32: 1}, {struct: [{int32: 2}, {int32: 3}], align: 8}, {out: got}]
        - struct: [{int8: 4}, {struct: [{fp32: 5}, {fp32: 6}, {fp32: 7}, {fp32: 8}], align: 16}]
  - compare: {actual: got, expected: {values: [1, 2, 3, 4, 5, 6, 7, 8]}}
---
name: bench
description: Every run of a bench starts from the same data, and every case from a fresh module.
matrix: {round: [1, 2]}
steps:
  - cuda.load:
      source: |
        __device__ int runs;
        extern "C" __global__ void count(int *sum, int *all) { *sum += 1; *all = ++runs; }
    as: m
  - {mem.alloc: {shape: [1], dtype: int32, memory: device, fill: {values: [41]}}, as: total}
  - {mem.alloc: {shape: [1], dtype: int32, memory: managed}, as: runs}
  - cuda.bench: {module: m, entry: count, grid: 1, block: 1, args: [total, {out: runs}], iterations: 5}
    as: plain
  - compare: {actual: total, expected: {values: [42]}}
  - compare: {actual: runs, expected: {values: [8]}}
  - cuda.bench: {module: m, entry: count, grid: 1, block: 1, args: [total, {out: runs}], bytes: 1MiB}
    as: sized
  - assert: plain.p50_us > 0 && sized.gb_per_s > 0 && sized.copy_ratio > 0
