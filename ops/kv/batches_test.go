package kv

import (
	"testing"

	"scenariorunner/ops/optest"
)

// The source has more than fullBatch blocks, and the first batch ends within a sequence.
func TestATableOfSeveralBatchesIsFollowed(t *testing.T) {
	optest.Pass(t, optest.File(t, `steps:
  - kv.cache:
      <<: &model {seq_lens: [140000, 900], heads: 1, head_size: 4, blocks: shuffled}
      tokens_per_block: 1
      fill: {model: 1}
    as: source
  - compare: {actual: source, expected: {model: 1}}
  - kv.cache: {<<: *model, tokens_per_block: 64}
    as: target
  - kv.route: {from: source, to: target}
    as: route
  - kv.copy: {route: route}
  - compare: {actual: target, expected: {model: 1}}

  - kv.select: {cache: source, keep: 1000}
    as: kept
  - kv.reference: {cache: source, selection: kept}
    as: want
  - kv.compact: {cache: source, selection: kept}
  - compare: {actual: source, expected: want}
`))
}
