# runner run --trust driver.yaml
name: own/driver
description: A C function that calls the CUDA driver on our buffers. With --set over=1 it meets a guard.
requires: [cuda]
matrix:
  memory: [device, managed, async]
vars:
  over: 0
steps:
  - c.load: {file: driver.c}
    as: library
  - mem.alloc: {shape: [1000], dtype: uint32, memory: $(memory)}
    as: x
  - c.call: {library: library, function: fill, args: [{out: x}, {uint32: 7}, {uint64: $(x.count + over)}], returns: int32}
    expect: {value: 0}
  - compare: {actual: x, expected: {constant: 7}}
  - name: A changed in is seen on the GPU too
    c.call: {library: library, function: fill, args: [{in: x}, {uint32: 8}, {uint64: 1}]}
    error: mismatch
