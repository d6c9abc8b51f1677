name: py/gpu
description: Each case has a bug that only a GPU shows. Its name says how the case must fail.
requires: [cuda]
timeout: 2min
matrix:
  bug: [overrun, changed_in, write_after_free, fault, crash]
steps:
  - py.load:
      arrays: torch
      source: |
        import ctypes, types, torch

        def at(address, size):
            interface = {"shape": (size,), "typestr": "|u1", "data": (address, False), "version": 2}
            return torch.as_tensor(types.SimpleNamespace(__cuda_array_interface__=interface), device="cuda")

        def keep(x):
            global kept
            kept = x

        def overrun(x):
            at(x.data_ptr() + len(x), 1).add_(1)

        def changed_in(x):
            with torch.cuda.stream(torch.cuda.Stream()):
                torch.cuda._sleep(200_000_000)
                x[3:4].add_(1)

        def write_after_free(x):
            kept.zero_()

        def fault(x):
            x[torch.tensor([1 << 40], device="cuda")]

        def crash(x):
            ctypes.string_at(8)
    as: code
  - {mem.alloc: {size: 64, memory: device}, as: freed}
  - py.call: {object: code, function: keep, args: [freed]}
  - mem.free: {buffer: freed}
  - {mem.alloc: {size: 64, memory: device}, as: x}
  - py.call: {object: code, function: $(bug), args: [in: x]}
