name: calls
description: Every call of ucx.bench, with both tests, leaves a scenario's own messages alone.
matrix:
  op: [put, get, am]
  receiver: [main, peer]
procs: {peer: {}}
steps:
  - {ucx.open: {}, proc: $(receiver), as: server}
  - {ucx.open: {}, as: client}
  - {ucx.connect: {from: client, to: server}, as: out}
  - ucx.send: {conn: out, tag: 19, value: 1}
  - {ucx.accept: {manager: server, tag: 19}, as: back}
  - ucx.am_send: {conn: out, id: 65535, value: 7}
  - {ucx.bench: {from: out, to: back, op: $(op), test: latency, size: 8, iterations: 300}, as: once}
  - {ucx.bench: {from: back, to: out, op: $(op), test: bandwidth, size: 1MiB, memory: device, iterations: 40}, as: stream}
  - {ucx.am_recv: {manager: server, id: 65535}, expect: {value: 7}}
