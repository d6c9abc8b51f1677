# runner run --trust gather.yaml
name: own/gather
description: A C function takes a struct by value, and a pointer to an array of structs.
steps:
  - c.load: {file: gather.c}
    as: library
  - mem.alloc: {shape: [4], dtype: fp32, fill: {series: [0, 1]}}
    as: a
  - mem.alloc: {shape: [2], dtype: fp32, fill: {series: [4, 1]}}
    as: b
  - mem.alloc: {shape: [6], dtype: fp32}
    as: y
  # int gather(struct span to, const struct span *from, int count), with struct span { float *data; long n; }
  - c.call:
      library: library
      function: gather
      args:
        - struct: [{out: y}, {int64: 6}]
        - pointer_to:
            - struct: [{in: a}, {int64: 4}]
            - struct: [{in: b}, {int64: 2}]
        - int32: 2
      returns: int32
    expect: {value: 0}
  - compare: {actual: y, expected: {series: [0, 1]}}
