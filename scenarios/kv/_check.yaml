description: >-
  Compacts `cache` by `selection` with `kernel`, and holds every byte of both
  pools against the reference.
steps:
  - kv.reference: {cache: cache, selection: selection}
    as: want
  - compare: {actual: cache, expected: want}
    name: there is work to do
    error: mismatch
  - kv.compact: {cache: cache, selection: selection, kernel: $(kernel)}
  - compare: {actual: cache, expected: want}
