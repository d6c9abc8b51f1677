name: mem/numbers
description: A fill by value gives the same bits on the host and on the device.
matrix:
  dtype: [int16, uint32, int64, fp8_e4m3, fp8_e5m2, fp16, bf16, fp32, fp64]
  fill:
    - {name: constant, constant: 3}
    - {name: uniform, uniform: [1, 100], seed: 7}
    - {name: normal, normal: [50, 10], seed: 7}
steps:
  - mem.alloc: {shape: [5003], dtype: $(dtype), fill: $(fill)}
    as: here
  - mem.alloc: {shape: [5003], dtype: $(dtype), memory: device, fill: $(fill)}
    as: there
  - compare: {actual: there, expected: here}
  - compare: {actual: there, expected: $(fill)}
  - compare: {actual: here, expected: $(fill)}
---
name: mem/series
description: A series counts in the buffer's dtype, and ulp allows for neighbours.
matrix:
  memory: [host, device]
steps:
  - mem.alloc: {shape: [3], dtype: int64, memory: $(memory), fill: {series: [9007199254740993, -2]}}
    as: whole
  - compare: {actual: whole, expected: {values: [9007199254740993, 9007199254740991, 9007199254740989]}}
  - mem.alloc: {shape: [3], dtype: fp16, memory: $(memory), fill: {series: [2048, 2]}}
    as: halves
  - compare: {actual: halves, expected: {values: [2048, 2050, 2052]}}
  - compare: {actual: halves, expected: {constant: 2050}, ulp: 1}
  - compare: {actual: halves, expected: {constant: 2048}, ulp: 1}
    error: mismatch
---
name: mem/unseeded
description: Without a seed, each buffer draws values of its own.
steps:
  - mem.alloc: {shape: [100], dtype: fp32, fill: {normal: [0, 1]}}
    each: {i: [0, 1]}
    as: drawn
  - compare: {actual: "drawn[0]", expected: "drawn[1]"}
    error: mismatch
