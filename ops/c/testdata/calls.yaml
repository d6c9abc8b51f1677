name: scalars
matrix:
  c:
    - {name: bool, value: true}
    - {name: int8, value: -128}
    - {name: uint8, value: 255}
    - {name: int16, value: -32768}
    - {name: uint16, value: 65535}
    - {name: int32, value: -2147483648}
    - {name: uint32, value: 4294967295}
    - {name: int64, value: -9223372036854775808}
    - {name: uint64, value: 18446744073709551615}
    - {name: fp32, value: 0.1}
    - {name: fp64, value: 0.1}
    - {name: pointer, value: 140737488355327}
steps:
  - {c.load: {file: types.c}, as: l}
  - c.call: {library: l, function: same_$(c.name), args: ["$({(c.name): c.value})"], returns: $(c.name)}
    expect: {value: $(c.value)}
---
name: calls
steps:
  - {c.load: {file: types.c}, as: l}
  - c.call: {library: l, function: same_int64, args: [{int8: -3}], returns: int64}
    expect: {value: -3}
  - c.call:
      library: l
      function: spilled
      returns: fp64
      args: [{int8: -1}, {fp32: 2}, {int16: -3}, {fp64: 4}, {int32: -5}, {fp32: 6}, {int64: -7}, {fp64: 8}, {int8: -9}, {fp32: 10},
        {int16: -11}, {fp64: 12}, {int8: -13}, {fp32: 14}, {int32: -15}, {fp64: 16}, {int32: -17}, {fp32: 18}, {uint8: 200}, {fp64: 20}]
    expect: {value: 4371}
  - c.call:
      library: l
      function: sum
      returns: fp64
      args: [{int32: 10}, {fp64: 1}, {fp64: 2}, {fp64: 3}, {fp64: 4}, {fp64: 5}, {fp64: 6}, {fp64: 7}, {fp64: 8}, {fp64: 9}, {fp64: 0.5}]
    expect: {value: 45.5}
  - c.call: {library: l, function: calls_index, args: [{int32: 1}], returns: int32}
    expect: {value: 2}
  - name: It prints and reads, and the protocol goes on
    c.call: {library: l, function: chatters, returns: int32}
    expect: {value: -1}
---
name: machine
steps:
  - {c.load: {name: libm.so.6}, as: m}
  - c.call: {library: m, function: pow, args: [{fp64: 2}, {fp64: 10}], returns: fp64}
    expect: {value: 1024}
  - {c.load: {name: libc.so.6}, as: libc}
  - c.call: {library: libc, function: strlen, args: [{text: "4KiB é"}], returns: uint64}
    expect: {value: 7}
  - {mem.alloc: {size: 6}, as: b}
  - c.call: {library: libc, function: snprintf, args: [{out: b}, {uint64: 6}, {text: "%.1f%s"}, {fp64: 2.5}, {text: 1.10}], returns: int32}
    expect: {value: 7}
  - compare: {actual: b, expected: {values: [50, 46, 53, 49, 46, 0]}}
---
name: rounds
steps:
  - {c.load: {file: types.c}}
  - {proc.usage: {}, as: before}
  - repeat: {times: 10, steps: [c.load: {file: types.c}]}
  - {proc.usage: {}, expect: {descriptors: $(before.descriptors)}}
