name: py/values
description: Values reach Python, and come back, as they are. It needs no package.
procs:
  other: {}
steps:
  - py.load:
      arrays: raw
      source: |
        import asyncio, dataclasses

        def show(*args, **kwargs):
            return repr((args, kwargs))

        def same(value):
            return value

        def total(*buffers):
            return sum(sum(buffer.tolist()) for buffer in buffers)

        async def later(value):
            await asyncio.sleep(0)
            return value, id(asyncio.get_running_loop())

        @dataclasses.dataclass
        class Point:
            x: int

            def __call__(self, by):
                self.x += by
                return self.x

        loop = []
        loop.append(loop)
    as: code
  - py.call:
      object: code
      function: show
      args: [1, 1.0, -0.0, .inf, true, null, 4KiB, 250ms, word, "code", "1", 18446744073709551615, [[]], {z: {}, a: 2}]
      kwargs: {out: 1, é: "\"'\\\n"}
    expect:
      value: >-
        ((1, 1.0, -0.0, inf, True, None, 4096, 0.25, 'word', 'code', '1', 18446744073709551615, [[]],
        {'z': {}, 'a': 2}), {'out': 1, 'é': '"\'\\\n'})
  - py.call: {object: code, function: same, args: [{list: [1, .nan, x, null], map: {deep: true}}]}
    expect: {value: {list: [1, .nan, x, null], map: {deep: true}}, value.map.deep: true, type: dict}
    as: data
  - assert: data.value.list[2] == "x"
  - py.call: {object: code, function: same, args: [data.value.map]}
    expect: {value: {deep: true}}

  # A number is an object too, and so is anything that is not plain data.
  - {py.call: {object: code, function: same, args: [255]}, as: number}
  - {py.call: {object: number, function: bit_length}, expect: {value: 8}}
  - {py.get: {object: code, name: loop}, as: endless}
  - assert: not ("value" in endless)

  # Objects keep their state. Another process gets a copy.
  - {py.call: {object: code, function: Point, args: [1]}, as: point}
  - {py.call: {object: point, args: [2]}, expect: {value: 3}}
  - {py.get: {object: point, name: x.real}, expect: {value: 3}}
  - {py.load: {module: operator}, proc: other, as: operators}
  - {py.call: {object: code, function: same, args: [[1, 2]]}, as: list}
  - py.call: {object: operators, function: iconcat, args: [list, [number]]}
    expect: {value: [1, 2, 255]}
  - {py.call: {object: list, function: __len__}, expect: {value: 2}}

  # Results stand for themselves at any depth, also in a list that an expression gives.
  - each: {n: [1, 2]}
    mem.alloc: {shape: [3], dtype: int16, fill: {constant: $(n)}}
    as: buffers
  - py.call: {object: code, function: total, args: $(buffers)}
    expect: {value: 9}
  - py.call: {object: code, function: total, args: [in: "$(buffers[1])"]}
    expect: {value: 6}

  # One event loop serves the case.
  - {py.call: {object: code, function: later, args: [7]}, as: first}
  - py.call: {object: code, function: later, args: [8]}
    expect: {value: [8, "$(first.value[1])"]}

  - {py.call: {object: operators, function: truediv, args: [1, 0], raises: ArithmeticError}, as: raised}
  - {py.get: {object: raised, name: args}, expect: {value: [division by zero]}}
