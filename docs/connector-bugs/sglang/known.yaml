# For runner run --label connector --set adapter=sglang --known. Each reason is a heading of ../../connector-bugs.md.
- case: connector/hybrid[beside=mamba,tp=1-to-2]
  title: "mismatch: rows are corrupt"
  reason: mamba-with-unequal-splits
- case: connector/hybrid[beside=mamba,tp=2-to-1]
  title: "mismatch: rows were left by another request"
  reason: mamba-with-unequal-splits
- scenario: connector/stage-shapes
  axes: {model: uneven}
  error: mismatch
  sometimes: true # NIXL refuses equal splits.
  reason: uneven-stages
- case: connector/stage-shapes[model=window,decode_tp=1]
  error: mismatch
  sometimes: true # NIXL refuses it.
  reason: window-with-stages
- scenario: connector/stalled-transfer
  title: "mismatch: rows were left by another request"
  sometimes: true # On a busy machine, the transfer may not have begun.
  reason: write-after-release
- case: connector/leaks[ending=abort-both]
  title: "mismatch: an assertion is false, of ended and remembered"
  reason: leak-after-abort
- scenario: connector/odd-splits
  error: [peer_lost, exception]
  reason: ranks-that-do-not-divide

# For runner hunt --target connector --known, which steers round the settings that a title names.
- title: "mismatch: rows were left by another request, with MODEL=full+mamba2 and TP larger on decode"
  scenario: hunt
  reason: mamba-with-unequal-splits
- title: "mismatch: rows were left by another request, with MODEL=full+mamba2 and TP larger on prefill"
  scenario: hunt
  reason: mamba-with-unequal-splits
- title: "timeout: the time was up before the stack told decode how the request has ended, with DECODE_FREEZES and EXPIRY and PP=2-to-2"
  scenario: hunt
  reason: failure-with-stages
- title: "mismatch: rows hold the wrong layers, with LAYERS=3 and PP=2-to-1 and TP larger on prefill"
  scenario: hunt
  reason: uneven-stages
- title: "timeout: the time was up before the stack told decode how the request has ended, with PP=2-to-2 and PREFILL_RESTARTS=closed"
  scenario: hunt
  reason: failure-with-stages
