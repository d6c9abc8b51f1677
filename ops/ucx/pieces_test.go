package ucx

import (
	"fmt"
	"testing"

	"scenariorunner/ops/optest"
)

// regionOf8MB has 8 lines.
const regionOf8MB = `procs: {target: {}}
steps:
  - {ucx.open: {}, proc: target, as: server}
  - {mem.alloc: {size: 8000000}, proc: target, as: there}
  - {ucx.register: {manager: server, buffer: there}, as: region}
  - {ucx.open: {}, as: client}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {mem.alloc: {size: 8000000}, as: here}
`

func TestPiecesOutOfRangeAreRefusedBeforeTheRun(t *testing.T) {
	for _, op := range []string{"put", "get"} {
		for pieces, says := range map[string]string{
			"{count: 1000001, size: 8}":              "piece 1000000 does not fit",
			"[{local: 0, remote: 7999999, size: 2}]": "piece 0 does not fit",
		} {
			step := fmt.Sprintf("  - ucx.%s: {conn: out, local: here, remote: region, pieces: %s}", op, pieces)
			optest.Refuse(t, optest.File(t, regionOf8MB+step), "test.yaml:9:", says)
		}
	}
}

// UCX keeps the memory of its requests, so what is resident afterwards shows how many it had at once.
func TestManyPiecesTakeLittleMemory(t *testing.T) {
	needUCX(t)
	optest.Pass(t, optest.File(t, "matrix: {way: [put, get, several]}\ntimeout: 2m\n"+regionOf8MB+`
  - {proc.usage: {}, as: before}
  - let: {transfer: {conn: $(out), local: $(here), remote: $(region), pieces: {count: 250000, size: 32}}}
  - {ucx.put: $(transfer), if: way == "put"}
  - {ucx.get: $(transfer), if: way == "get"}
  - if: way == "several"
    steps:
      - ucx.put: {conn: out, local: here, remote: region, pieces: {count: 4000, size: 2000}, wait: false}
        each: {i: $(0..59)}
  - ucx.flush: {conn: out}
  - compare: {actual: there, expected: here}
  - {proc.usage: {}, as: after}
  - assert: after.resident - before.resident < 64 * 1024 * 1024
`))
}

func TestWhatFollowsATransferCoversItsBacklog(t *testing.T) {
	for _, install := range installs(t) {
		optest.Pass(t, append(install, "testdata/backlog.yaml")...)
	}
}
