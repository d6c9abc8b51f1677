name: ucx/refused
description: A port that is taken, a peer of another error mode and a peer that has closed each give their own error.
matrix:
  bootstrap: [socket, listener]
vars:
  address: 127.0.0.1 # For a listener on RDMA, give --trust and set this to the address of an RDMA port.
env: {UCX_LOG_LEVEL: fatal} # UCX would log the taken port as an error.
steps:
  - ucx.require: {listen: "$(address):0", bootstrap: $(bootstrap)}
  - ucx.require: {listen: "$(address):0", bootstrap: $(bootstrap), error_mode: peer}
    if: bootstrap == "listener" # There UCX connects before the modes are compared.
  - ucx.open: {bootstrap: $(bootstrap), listen: "$(address):0"}
    as: server
  - ucx.open: {bootstrap: $(bootstrap), listen: "$(address):$(server.port)"}
    error: busy

  - ucx.open: {bootstrap: $(bootstrap), error_mode: peer}
    as: careful
  - ucx.connect: {from: careful, to: server}
    error: invalid

  - ucx.open: {bootstrap: $(bootstrap)}
    as: client
  - ucx.close: {manager: server}
  - ucx.connect: {from: client, to: "$(server.host):$(server.port)"}
    error: unreachable
