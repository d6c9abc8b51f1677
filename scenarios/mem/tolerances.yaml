name: mem/tolerances
description: Without a tolerance every bit counts. With one, values do, and NaN matches only NaN.
matrix:
  memory: [host, device]
  dtype: [fp16, bf16, fp32, fp64]
steps:
  - mem.alloc: {shape: [3], dtype: $(dtype), memory: $(memory), fill: {values: [1, 100, 0]}}
    as: want
  - mem.alloc: {shape: [3], dtype: $(dtype), memory: $(memory), fill: {values: [1.25, 102, 0]}}
    as: got
  - compare: {actual: got, expected: want}
    error: mismatch
  - compare: {actual: got, expected: want, atol: 0.25}
    name: 102 is too far for atol alone
    error: mismatch
  - compare: {actual: got, expected: want, rtol: 0.02}
    name: 1.25 is too far for rtol alone
    error: mismatch
  - compare: {actual: got, expected: want, atol: 0.25, rtol: 0.02}

  - mem.fill: {buffer: got, fill: {values: [1, 100, -0.0]}}
  - compare: {actual: got, expected: want}
    name: the two zeros differ in a bit
    error: mismatch
  - compare: {actual: got, expected: want, atol: 0}

  - mem.fill: {buffer: got, fill: {values: [1, 100, .nan]}}
  - compare: {actual: got, expected: want, atol: 1000}
    error: mismatch
  - compare: {actual: got, expected: {values: [1, 100, .nan]}, atol: 0}
