package ucx

import (
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

func loseLastPiece() {
	movePieces(func(pieces []ops.Piece) []ops.Piece { return pieces[:max(len(pieces)-1, 0)] })
}

var handoverPlants = []plant{
	{"a fan-out loses a piece", "ucx/fan-out", mismatchAt("expected: {model: 1}"), loseLastPiece},
	{"a layer loses a byte", "ucx/layer-stream", mismatchAt("compare: {actual: stage.cache, expected: {model: 1}}"), loseLastByte},
}

func TestEveryRelayoutCatchesALostByte(t *testing.T) {
	needUCX(t)
	o := optest.Run(t, "a put loses its last byte", optest.Scenario("ucx/relayout"))
	o.Caught(t, mismatchAt("compare: {actual: target.cache, expected: {model: 1}}"))
	for _, c := range o.Cases {
		if first := o.Cases[0].Failure; c.Failure == nil || c.Failure.Code != first.Code || c.Failure.Line != first.Line {
			t.Errorf("%s: got %+v", c.ID, c.Failure)
		}
	}
}
