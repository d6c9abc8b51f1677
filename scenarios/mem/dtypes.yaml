name: mem/dtypes
description: Values are stored in the buffer's dtype, rounded to the nearest, and read back.
matrix:
  memory: [host, device]
  kind:
    - {name: bool, bytes: 1, given: [true, false], held: [true, false]}
    - {name: int8, bytes: 1, given: [-128, 127], held: [-128, 127]}
    - {name: uint8, bytes: 1, given: [0, 255], held: [0, 255]}
    - {name: int16, bytes: 2, given: [-32768, 32767], held: [-32768, 32767]}
    - {name: uint16, bytes: 2, given: [0, 65535], held: [0, 65535]}
    - {name: uint32, bytes: 4, given: [4294967295, 7], held: [4294967295, 7]}
    - {name: int32, bytes: 4, given: [-2147483648, 7], held: [-2147483648, 7]}
    - {name: int64, bytes: 8, given: [-9007199254740993, 7], held: [-9007199254740993, 7]}
    - {name: uint64, bytes: 8, given: [9007199254740993, 7], held: [9007199254740993, 7]}
    - {name: pointer, bytes: 8, given: [0x7f0000001000, 0], held: [0x7f0000001000, 0]}
    - {name: fp8_e4m3, bytes: 1, given: [3.14, -448], held: [3.25, -448]}
    - {name: fp8_e5m2, bytes: 1, given: [3.3, -60000], held: [3.5, -57344]}
    - {name: fp16, bytes: 2, given: [3.14, 2049], held: [3.140625, 2048]}
    - {name: bf16, bytes: 2, given: [3.14, 257], held: [3.140625, 256]}
    - {name: fp32, bytes: 4, given: [0.5, 16777217], held: [0.5, 16777216]}
    - {name: fp64, bytes: 8, given: [0.1, 16777217], held: [0.1, 16777217]}
steps:
  - mem.alloc: {shape: [2], dtype: $(kind.name), memory: $(memory), fill: {values: $(kind.given)}}
    as: pair
    expect: {count: 2, size: $(2 * kind.bytes)}
  - mem.read: {buffer: pair}
    expect: {values: $(kind.held)}
---
name: mem/fp8
description: >-
  The two 8-bit floats read the same bits differently.
  Only fp8_e5m2 has infinities, which no tolerance reaches.
matrix:
  memory: [host, device]
steps:
  - mem.alloc: {shape: [3], dtype: fp8_e5m2, memory: $(memory), fill: {values: [1, 57344, .inf]}}
    as: wide
  - mem.alloc: {size: 3, memory: $(memory)}
    as: bits
  - mem.copy: {from: wide, to: bits}
  - mem.read: {buffer: bits}
    expect: {values: [0x3c, 0x7b, 0x7c]}
  - mem.alloc: {shape: [3], dtype: fp8_e4m3, memory: $(memory)}
    as: fine
  - mem.copy: {from: bits, to: fine}
  - mem.read: {buffer: fine}
    expect: {values: [1.5, 352, 384]}
  - compare: {actual: wide, expected: {values: [1.25, 49152, .inf]}, ulp: 1}
  - compare: {actual: wide, expected: {values: [1, 57344, 57344]}, ulp: 1}
    error: mismatch
