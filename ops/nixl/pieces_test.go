package nixl

import (
	"testing"

	"scenariorunner/ops/optest"
)

func TestPiecesOutOfRangeAreRefusedBeforeTheRun(t *testing.T) {
	const arguments = "{peer: out, local: local, remote: remote, pieces: {count: 9, size: 1MiB}"
	for _, step := range []string{
		"nixl.write: " + arguments,
		"nixl.read: " + arguments,
		"nixl.bench: " + arguments + ", test: read",
	} {
		optest.Refuse(t, linked(t, "", "\n  - "+step+"}"), "test.yaml:6:", "piece 8 does not fit")
	}
}

// These pieces take six requests. As one, they would take 300 MiB.
func TestManyPiecesTakeLittleMemoryAndNotifyOnce(t *testing.T) {
	optest.Pass(t, linked(t, "", `
  - {proc.usage: {}, as: before}
  - nixl.write: {peer: out, local: local, remote: remote, pieces: {count: 524288, size: 16}, notify: done, wait: false}
    as: writing
  - {nixl.notified: {agent: there}, expect: {text: done}, timeout: 2m}
  - compare: {actual: got, expected: sent}
  - nixl.wait: {request: writing}
  - {nixl.notified: {agent: there}, timeout: 50ms, error: timeout}
  - {proc.usage: {}, as: after}
  - assert: after.resident - before.resident < 160 * 1024 * 1024
`))
}
