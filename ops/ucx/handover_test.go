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
	{
		bug:      "a fan-out loses a piece",
		scenario: "ucx/fan-out",
		want:     mismatchAt("expected: {model: 1}"),
		plant:    loseLastPiece,
	},
	{
		bug:      "a layer loses a byte",
		scenario: "ucx/layer-stream",
		want:     mismatchAt("compare: {actual: stage.cache, expected: {model: 1}}"),
		plant:    loseLastByte,
	},
}

func TestEveryRelayoutCatchesALostByte(t *testing.T) {
	needUCX(t)
	o := optest.Run(t, "a put loses its last byte", optest.Scenario("ucx/relayout"))
	o.Caught(t, mismatchAt("compare: {actual: target.cache, expected: {model: 1}}"))
	first := o.Cases[0].Failure
	for _, c := range o.Cases {
		if c.Failure == nil || c.Failure.Code != first.Code || c.Failure.Line != first.Line {
			t.Errorf("%s: got %+v", c.ID, c.Failure)
		}
	}
}

func TestARouteLeadsOneWay(t *testing.T) {
	needUCX(t)
	optest.Pass(t, optest.File(t, `
procs: {peer: {}}
steps:
  - {ucx.open: , as: here}
  - {ucx.open: , proc: peer, as: there}
  - {ucx.connect: {from: here, to: there}, as: out}
  - {kv.cache: {seq_lens: [128], heads: 1, head_size: 8, fill: {seed: 1}}, as: near}
  - {kv.cache: {seq_lens: [128], heads: 1, head_size: 8, fill: {seed: 2}}, proc: peer, as: far}
  - {ucx.register: {manager: there, buffer: far.pool}, as: region}
  - {kv.route: {from: near, to: far}, as: away}
  - {kv.route: {from: far, to: near}, as: home}
  - {ucx.get: {conn: out, local: near.pool, remote: region, pieces: away}, error: invalid}
  - {ucx.put: {conn: out, local: near.pool, remote: region, pieces: home}, error: invalid}
  - ucx.flush: {conn: out}
  - compare: {actual: near.pool, expected: {seed: 1}}
  - compare: {actual: far.pool, expected: {seed: 2}}
`))
}

func TestAMessageLeavesTheTitleOfAGetAlone(t *testing.T) {
	needUCX(t)
	f := optest.Catch(t, "", optest.Want{Code: ops.Timeout, At: "ucx.get"}, optest.File(t, `
env: {UCX_TLS: ^sm}
procs: {peer: {}}
steps:
  - {ucx.open: , as: here}
  - {ucx.open: {progress: manual}, proc: peer, as: there}
  - {ucx.connect: {from: here, to: there}, as: out}
  - {ucx.connect: {from: here, to: here}, as: loop}
  - ucx.am_send: {conn: loop, id: 1, value: 1}
  - {mem.alloc: {size: 8}, as: near}
  - {mem.alloc: {size: 8}, proc: peer, as: far}
  - {ucx.register: {manager: there, buffer: far}, as: region}
  - {ucx.get: {conn: out, local: near, remote: region}, timeout: 200ms}
`)).Failed()[0].Failure
	if f.Title != "timeout: a get does not end" {
		t.Errorf("the title is %q", f.Title)
	}
}
