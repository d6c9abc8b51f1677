description: A connection from this process to a region of 8 MiB in the process target.
steps:
  - {ucx.open: {progress: $(progress), error_mode: peer, bootstrap: $(bootstrap)}, proc: target, as: server}
  - {mem.alloc: {size: 8MiB, fill: zero}, proc: target, as: there}
  - {ucx.register: {manager: server, buffer: there}, as: region}
  - {ucx.open: {error_mode: peer, bootstrap: $(bootstrap)}, as: client}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {mem.alloc: {size: 8MiB}, as: sent}
