name: ucx/close
description: >-
  Closing ends the posted receives and makes the handles stale. Forcing excuses
  the open requests, and for a connection it needs peer error handling.
matrix:
  bootstrap: [socket, listener]
  error_mode: [none, peer]
steps:
  - ucx.require: {bootstrap: $(bootstrap), error_mode: $(error_mode)}
  - ucx.open: {bootstrap: $(bootstrap), error_mode: $(error_mode)}
    as: server
  - ucx.open: {bootstrap: $(bootstrap), error_mode: $(error_mode)}
    as: client
  - include: {file: _link.yaml, with: {client: client, server: server}}
    as: link
  - if: error_mode == "none"
    ucx.close: {conn: link.out, mode: force}
    error: invalid

  - ucx.recv: {conn: link.out, tag: 1, wait: false}
    as: receiving
  - ucx.close: {conn: link.out}
  - ucx.wait: {request: receiving}
    error: canceled
  - ucx.flush: {conn: link.out}
    error: stale

  - ucx.recv: {conn: link.back, tag: 1, wait: false} # nobody waits for this one
  - ucx.close: {manager: server, mode: force}
  - ucx.info: {conn: link.back}
    error: stale
