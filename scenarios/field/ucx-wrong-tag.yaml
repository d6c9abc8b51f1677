name: field/ucx-wrong-tag
description: >-
  Symptom: the send succeeds and the receive hangs, because the two sides disagree
  on the tag. Right: the receive times out and names the message that is here
  (remove `error: timeout` to read it), and that message is still to be had.
env: {UCX_RNDV_THRESH: 8k} # so that a send of 8 bytes ends at once
procs:
  peer: {}
steps:
  - ucx.require:
  - ucx.open:
    proc: peer
    as: server
  - ucx.open:
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - ucx.send: {conn: out, tag: 19, value: 1}
  - ucx.accept: {manager: server, tag: 19}
    as: back

  - ucx.send: {conn: out, tag: 0x74, value: 7, wait: true}
  - ucx.recv: {conn: back, tag: 0x75}
    timeout: 100ms
    error: timeout

  - ucx.probe: {conn: back, tag: 0, mask: 0, wait: true}
    expect: {tag: 0x74}
  - ucx.recv: {conn: back, tag: 0x74}
    expect: {value: 7}

  - name: the receive that timed out takes no later message
    ucx.send: {conn: out, tag: 0x75, value: 8}
  - ucx.recv: {conn: back, tag: 0x75}
    expect: {value: 8}
