description: UCX's older protocols crash on a stream send during wire-up, so the greeting waits.
env: {UCX_PROTO_ENABLE: n}
steps:
  - {ucx.open: {bootstrap: listener}, as: client}
  - {ucx.open: {bootstrap: listener}, as: server}
  - ucx.connect: {from: client, to: server}
