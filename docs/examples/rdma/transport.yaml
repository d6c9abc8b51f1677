name: rdma/transport
description: The case fails unless its connection uses RDMA.
requires: [rdma]
env: {UCX_TLS: ib}
procs: {decode: {}}
steps:
  - {ucx.open: {}, as: client}
  - {ucx.open: {}, proc: decode, as: server}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {ucx.info: {conn: out}, as: info}
  - assert: info.transports[0] in ["rc_verbs", "rc_mlx5", "dc_mlx5"]
