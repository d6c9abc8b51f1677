name: py/pieces
description: Python chooses the pieces of a put, between buffers that it has too.
timeout: 2min
matrix:
  memory: [host, device]
procs:
  target: {}
steps:
  - py.require: {modules: [torch]}
  - {ucx.open: , as: client}
  - {ucx.open: , proc: target, as: server}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {py.load: {module: torch, arrays: torch}, as: torch}
  - {mem.alloc: {shape: [4], dtype: int64, memory: $(memory)}, as: from}
  - py.call: {object: torch, function: arange, args: [1, 5], kwargs: {out: from}}
  - {mem.alloc: {shape: [4], dtype: int64, memory: $(memory), fill: zero}, proc: target, as: to}
  - {ucx.register: {manager: server, buffer: to}, as: region}

  - {py.call: {object: torch, function: tensor, args: [[[0, 24, 8], [16, 0, 16]]]}, as: rows}
  - ucx.put: {conn: out, local: from, remote: region, pieces: rows}
  - ucx.flush: {conn: out}
  - compare: {actual: to, expected: {values: [3, 4, 0, 1]}}

  - {py.call: {object: rows, function: int}, as: narrow}
  - {ucx.put: {conn: out, local: from, remote: region, pieces: narrow}, error: invalid}
