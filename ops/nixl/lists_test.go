package nixl

import (
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

func TestCheckRefusesBadListsAndRows(t *testing.T) {
	const head = `
  - {mem.alloc: {size: 8, memory: device}, as: other}
  - {mem.alloc: {dtype: int64, shape: [1, 3]}, proc: peer, as: far}
  - `
	const transfer = "{peer: out, local: local, remote: remote, pieces: "
	for step, says := range map[string]string{
		"nixl.register: {agent: here, buffer: []}":            "buffer is an empty list",
		"nixl.register: {agent: here, buffer: [sent, sent]}":  "items 0 and 1 of the list buffer share bytes",
		"nixl.register: {agent: here, buffer: [sent, other]}": "item 0 lies in host and item 1 in device",
		"nixl.register: {agent: here, buffer: [sent, got]}":   `"got" lives in the process peer`,
		"nixl.write: " + transfer + "far}":                    `"far" lives in the process peer`,
		"nixl.read: " + transfer + "other}":                   "not uint8 [8]",
		"nixl.bench: " + transfer + "other, test: read}":      "not uint8 [8]",
		"nixl.bench: " + transfer + "far, test: read}":        "the buffer of pieces lives in the process peer",
	} {
		optest.Refuse(t, linked(t, "", head+step), says)
	}
}

// manyBuffers makes the regions `ours` and `theirs`, of 7 and of 160 adjacent views. It ends where a step begins.
const manyBuffers = `
  - {each: {i: $(0..6)}, mem.view: {buffer: sent, offset: $(i * 228800), size: 228800}, as: sentParts}
  - {each: {i: $(0..159)}, mem.view: {buffer: got, offset: $(i * 10010), size: 10010}, as: gotParts}
  - nixl.deregister: {region: local}
  - nixl.deregister: {region: remote}
  - {nixl.register: {agent: here, buffer: sentParts}, as: ours}
  - {nixl.register: {agent: there, buffer: gotParts}, as: theirs}
  - nixl.connect: {from: here, to: there}
  - `

// Splitting makes these pieces more than one request can take.
func TestSplitPiecesNotifyOnceAndLast(t *testing.T) {
	optest.Pass(t, linked(t, "", manyBuffers+`nixl.write:
      {peer: out, local: ours, remote: theirs, pieces: {count: 100000, size: 16}, notify: done, wait: false}
  - {nixl.notified: {agent: there}, expect: {text: done}, timeout: 2m}
  - {mem.view: {buffer: sent, size: 1600000}, as: moved}
  - {mem.view: {buffer: got, size: 1600000}, as: arrived}
  - compare: {actual: arrived, expected: moved}
  - {nixl.notified: {agent: there}, timeout: 50ms, error: timeout}
`))
}

const lateBufferBug = "the timed transfers miss the last buffer"

func TestABenchChecksEveryBuffer(t *testing.T) {
	for _, test := range []string{"write", "read"} {
		file := linked(t, "", manyBuffers+"nixl.bench: {peer: out, local: ours, remote: theirs, iterations: 2, "+
			"pieces: {count: 2, size: 800800}, test: "+test+"}")
		optest.Pass(t, file)
		want := optest.Want{Code: ops.Mismatch, At: "nixl.bench", Says: "1 of 2 pieces"}
		optest.Catch(t, lateBufferBug, want, file)
	}
}

// missLastBytes plants [lateBufferBug].
func missLastBytes() {
	before(&timePart.Run, func(_ ops.Call, r *benchRun) {
		size := r.Pieces.Stride.Value.Size
		short := []ops.Piece{{Size: size}, {Local: size, Remote: size, Size: size - 100}}
		r.Pieces = ops.Pieces{List: ops.Some(short)}
	})
}
