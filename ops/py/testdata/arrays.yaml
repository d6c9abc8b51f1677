name: py/arrays
description: A buffer of each dtype reaches Python over its own memory, and an array is compared as a buffer is.
timeout: 2min
matrix:
  way:
    - {name: numpy, arrays: numpy, memory: host}
    - {name: numpy-pinned, arrays: numpy, memory: pinned}
    - {name: torch, arrays: torch, memory: host}
    - {name: torch-pinned, arrays: torch, memory: pinned}
    - {name: torch-device, arrays: torch, memory: device}
  dtype: [bool, int8, uint8, int16, uint16, int32, uint32, int64, uint64, fp8_e4m3, fp8_e5m2, fp16, bf16, fp32, fp64]
procs:
  other: {}
steps:
  - py.require: {modules: [$(way.arrays)]}
  - py.load:
      arrays: $(way.arrays)
      source: |
        class Keeper:
            def __init__(self, array):
                self.array = array
                self.turned = array.T

            def copy_to(self, other):
                other[...] = self.array
                return list(other.shape)
    as: code
  - mem.alloc: {shape: [2, 3], dtype: $(dtype), memory: $(way.memory), fill: zero}
    as: first
  - mem.alloc: {shape: [2, 3], dtype: $(dtype), memory: $(way.memory)}
    as: second
  - {py.call: {object: code, function: Keeper, args: [first]}, as: keeper}

  # Python has the buffer itself, so it sees what a later step writes.
  - mem.fill: {buffer: first, fill: {values: [1, 1, 0, 0, 0, 1]}}
  - py.call: {object: keeper, function: copy_to, args: [out: second]}
    expect: {value: [2, 3]}
  - compare: {actual: second, expected: first}

  - {py.get: {object: keeper, name: turned}, as: turned}
  - compare: {actual: turned, expected: {values: [1, 0, 1, 0, 0, 1]}}
  - {compare: {actual: turned, expected: {values: [1, 1, 0, 0, 0, 1]}}, error: mismatch}
  - {compare: {actual: first, expected: turned}, error: mismatch}
  - mem.alloc: {shape: [3, 2], dtype: $(dtype), fill: {values: [1, 0, 1, 0, 0, 1]}}
    proc: other
    as: far
  - compare: {actual: far, expected: turned}

  - {mem.alloc: {shape: [0, 3], dtype: $(dtype), memory: $(way.memory), guard: 0}, as: empty}
  - {py.call: {object: code, function: Keeper, args: [empty]}, as: nothing}
  - {py.get: {object: nothing, name: array}, as: none}
  - compare: {actual: none, expected: empty}
