name: nixl_write
timeout: 2min
procs:
  target: {}
steps:
  - py.require: {modules: [torch, nixl]}
  - {mem.alloc: {size: 256MiB, memory: device}, as: from}
  - {mem.alloc: {size: 256MiB, memory: device}, proc: target, as: to}
  - {py.load: {file: nixl_write.py, arrays: torch}, as: here}
  - {py.load: {file: nixl_write.py, arrays: torch}, proc: target, as: there}
  - {py.call: {object: here, function: Side, args: ["writer", from]}, as: writer}
  - {py.call: {object: there, function: Side, args: ["target", to]}, as: reader}
  - {py.call: {object: reader, function: offer}, as: offer}
  - {py.call: {object: writer, function: rates, args: [offer]}, as: rates}
  - compare: {actual: to, expected: from}
  - metric: {higher: {buffer: $(rates.value.buffer), own: $(rates.value.own)}}
    as: written
