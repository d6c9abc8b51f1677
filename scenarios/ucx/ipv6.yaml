name: ucx/ipv6
description: Managers listen and connect on the IPv6 loopback address. UCX's own listener must be told the family.
matrix:
  setup:
    - {name: socket, families: "inet,inet6"}
    - {name: listener, families: inet6}
vars:
  too_old: $(setup.name == "listener" && version_lt(host.ucx, "1.14"))
env:
  UCX_TCP_AF_PRIO: $(setup.families)
  UCX_LOG_LEVEL: '$(too_old ? "error" : "warn")' # It would warn of the bug below.
xfail:
  if: too_old
  reason: UCX's TCP transport passes over the IPv6 loopback address before 1.14
  error: unreachable
steps:
  - ucx.require: {listen: "[::1]:0", bootstrap: $(setup.name)}
    if: not too_old
  - ucx.open: {listen: "[::1]:0", bootstrap: $(setup.name)}
    as: server
    expect: {host: "::1"}
  - ucx.open: {listen: "[::1]:0", bootstrap: $(setup.name)}
    as: client

  - ucx.connect: {from: client, to: "[::1]:$(server.port)"}
    as: out
  - ucx.send: {conn: out, tag: 19, value: 6}
  - ucx.accept: {manager: server, tag: 19}
    expect: {value: 6}
