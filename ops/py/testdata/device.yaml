name: py/device
description: Device memory that Python has serves all other ops too.
timeout: 2min
procs:
  other: {}
steps:
  - py.require: {modules: [torch]}
  - {py.load: {module: torch, arrays: torch}, as: torch}

  # An array that is larger than one window of a compare.
  - {mem.alloc: {shape: [5000000], dtype: int64, memory: device}, as: long}
  - py.call: {object: torch, function: arange, args: [5000000], kwargs: {out: {out: long}}}
  - compare: {actual: long, expected: {series: [0, 1]}}
  - {py.call: {object: torch, function: clone, args: [in: long]}, as: clone}
  - compare: {actual: long, expected: clone}

  # A view has its own part of the memory.
  - {mem.view: {buffer: long, offset: 16, size: 16}, as: part}
  - {py.call: {object: torch, function: Tensor.tolist, args: [in: part]}, expect: {value: [2, 3]}}

  # Another process maps a cache that Python has.
  - kv.cache: &model {seq_lens: [100], layers: 2, heads: 4, head_size: 64, layout: [layer, block, token, head, plane],
                      separate: [layer], fill: {model: 1}}
    as: source
  - {py.call: {object: torch, function: stack, args: [in: source.pools]}, as: stacked}
  - {py.call: {object: stacked, function: dim}, expect: {value: 6}}
  - {kv.cache: {<<: *model, fill: random}, proc: other, as: target}
  - {kv.route: {from: source, to: target}, as: route}
  - kv.copy: {route: route}
  - compare: {actual: target, expected: {model: 1}}

  # Buffers of many rounds come and go, although Python keeps the last.
  - py.load: {arrays: torch, source: "def keep(x):\n  global kept\n  kept = x.zero_()"}
    as: keeper
  - repeat:
      times: 6
      steps:
        - {mem.alloc: {size: 256MiB, memory: device, fill: none}, as: passing}
        - py.call: {object: keeper, function: keep, args: [passing]}

  # NumPy cannot have it, and without a package it is DLPack or a memoryview.
  - {py.load: {module: builtins}, as: plain}
  - {py.call: {object: plain, function: len, args: [part]}, error: invalid}
  - py.load:
      arrays: raw
      source: |
        import torch

        def add_one(raw):
            on_gpu = hasattr(raw, "__dlpack__")
            tensor = torch.from_dlpack(raw) if on_gpu else torch.frombuffer(raw, dtype=torch.int64)
            tensor += 1
            return on_gpu
    as: raw
  - py.call: {object: raw, function: add_one, args: [part]}
    expect: {value: $(host.device == "cuda")}
  - compare: {actual: part, expected: {values: [3, 4]}}
