name: field/ucx-silent-tcp
description: >-
  Symptom: latency within one machine grows twenty-fold once peer error handling is on.
  Right: UCX has moved the traffic from shared memory to TCP, without a word.
  UCX_MM_ERROR_HANDLING=y brings it back.
matrix:
  setup:
    - {name: plain, error_mode: none, mm: "n", shared: true}
    - {name: handled, error_mode: peer, mm: "n", shared: false}
    - {name: remedied, error_mode: peer, mm: "y", shared: true}
env: {UCX_TLS: "sm,tcp", UCX_MM_ERROR_HANDLING: $(setup.mm)}
procs:
  peer: {}
steps:
  - ucx.require: {error_mode: $(setup.error_mode)}
  - ucx.open: {error_mode: $(setup.error_mode)}
    proc: peer
    as: server
  - ucx.open: {error_mode: $(setup.error_mode)}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - ucx.send: {conn: out, tag: 19, value: 1}
  - ucx.accept: {manager: server, tag: 19}

  - ucx.info: {conn: out}
    as: info
  - assert: (info.transports[0] in ["sysv", "posix"]) == setup.shared
  - if: not setup.shared
    assert: info.transports[0] == "tcp"
