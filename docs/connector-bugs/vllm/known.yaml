# For runner run --label connector --set adapter=vllm --known. Each reason is a heading of ../../connector-bugs.md.
- case: connector/frozen-decode[until=expiry]
  title: "mismatch: rows were left by another request"
  reason: read-after-expiry
- scenario: connector/prefix-blocks
  axes: {tokens: 100, blocks: decode-larger}
  error: mismatch
  reason: prefix-with-larger-blocks
- case: connector/window-blocks[window=40,blocks=decode-larger]
  error: mismatch
  reason: window-with-larger-blocks
- scenario: connector/all-layouts
  axes: {layout: [BLNHC, BHLNC], tp: 1-to-1, blocks: decode-larger}
  error: mismatch
  reason: cross-layer-with-larger-blocks

# For runner hunt --target connector --known, which steers round the settings that a title names.
- title: "mismatch: rows hold the wrong blocks, with BLOCKS larger on decode and PREFIX_HITS"
  scenario: hunt
  reason: prefix-with-larger-blocks
- title: "mismatch: some layers were not written, with BLOCKS larger on decode and LAYOUT=BLNHC"
  scenario: hunt
  reason: cross-layer-with-larger-blocks
- title: "mismatch: rows were left by another request, with LAYOUT=BLNHC and MODEL=full+mamba1"
  scenario: hunt
  reason: mamba-across-layers
- title: "mismatch: rows were left by another request, with LAYOUT=BLNHC and MODEL=full+mamba2"
  scenario: hunt
  reason: mamba-across-layers
- title: "mismatch: rows were left by another request, with DECODE_FREEZES and EXPIRY"
  scenario: hunt
  reason: read-after-expiry
- title: "timeout: the time was up before the stack told decode how the request has ended, with CONNECTOR=NixlPushConnector and EXPIRY and PREFILL_FREEZES"
  scenario: hunt
  reason: push-never-ends
- title: "timeout: the time was up before the stack told decode how the request has ended, with CONNECTOR=NixlPushConnector and PREFILL_RESTARTS=closed"
  scenario: hunt
  reason: push-never-ends
- title: "timeout: the time was up before the stack told decode how the request has ended, with CONNECTOR=NixlPushConnector and PREFILL_RESTARTS=killed"
  scenario: hunt
  reason: push-never-ends
- title: "mismatch: rows came from outside the source's tokens, with BLOCKS larger on decode and MODEL=window"
  scenario: hunt
  reason: window-with-larger-blocks
- title: "mismatch: rows hold the wrong layers and tokens, with BLOCKS larger on decode and LAYOUT=BLNHC"
  scenario: hunt
  reason: cross-layer-with-larger-blocks
