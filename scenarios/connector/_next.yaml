description: >-
  Gives the blocks of `to` to another request, and checks that no write of an earlier request lands in them. Then `from`
  sends rows that no earlier request had, so that a stale copy shows.
vars: {sent: 2}
steps:
  - include: {file: _reuse.yaml, with: {side: to, model: 7}}
  - each: {side: [from, to]}
    connector.step: {instance: side.instance, times: 5}
  - each: {target: $(to.caches)}
    name: no write lands after its request has ended
    compare: {actual: target, expected: {model: 7}}
  - include: {file: _reuse.yaml, with: {side: from, model: $(sent)}}
  - include: {file: _exact.yaml, with: {from: from, to: to, sent: $(sent)}}
