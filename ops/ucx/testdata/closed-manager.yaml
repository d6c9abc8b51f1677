name: closed-manager
description: Transfers that nothing has flushed, or waited for, end before a step closes the manager of their region.
matrix:
  progress: [background, manual]
  tls: [all, ^sm]
  way: [put, get]
env: {UCX_TLS: $(tls), UCX_TCP_PUT_ENABLE: n}
procs: {target: {}}
steps:
  - ucx.require:
  - {ucx.open: {}, as: client}
  - {ucx.open: {progress: $(progress)}, proc: target, as: server}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {mem.alloc: {size: 32MiB}, as: here}
  - {mem.alloc: {size: 32MiB}, proc: target, as: there}
  - {ucx.register: {manager: server, buffer: there}, as: region}
  - {ucx.put: {conn: out, local: here, remote: region, wait: false}, if: way == "put"}
  - {ucx.get: {conn: out, local: here, remote: region, wait: false}, if: way == "get"}
  - ucx.close: {manager: server}
  - compare: {actual: there, expected: here}
