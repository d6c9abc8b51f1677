# For runner run --label connector --set adapter=vllm --known. Each reason is a row of ../../connector-bugs.md.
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
