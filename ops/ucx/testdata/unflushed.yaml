name: unflushed
description: Puts that nothing has flushed, or waited for, land before a round, a step or the case frees their target.
matrix:
  progress: [background, manual]
  tls: [all, ^sm]
env: {UCX_TLS: $(tls), UCX_TCP_PUT_ENABLE: n}
procs: {target: {}}
steps:
  - ucx.require:
  - {ucx.open: {}, as: client}
  - {ucx.open: {progress: $(progress)}, proc: target, as: server}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {mem.alloc: {size: 32MiB}, as: sent}
  - repeat:
      times: 2
      steps:
        - {mem.alloc: {size: 32MiB, fill: none}, proc: target, as: there}
        - {ucx.register: {manager: server, buffer: there}, as: region}
        - ucx.put: {conn: out, local: sent, remote: region, wait: false}
  - {mem.alloc: {size: 32MiB, fill: none}, proc: target, as: there}
  - {ucx.register: {manager: server, buffer: there}, as: region}
  - ucx.put: {conn: out, local: sent, remote: region, wait: false}
  - ucx.deregister: {region: region}
  - compare: {actual: there, expected: sent}
  - {ucx.register: {manager: server, buffer: there}, as: again}
  - {ucx.put: {conn: out, local: sent, remote: again, wait: false}, as: last}
  - ucx.cancel: {request: last}
