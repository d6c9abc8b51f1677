package shrinktest

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

var seeds = flag.Int("seeds", 1, "how many scenarios to generate for each bug")

// A motif is some steps that pass, one on each line. In it, # is a number of its own, SIZE a size,
// and OUT and IN are the two ends of a connection, whose processes are NEAR and FAR.
const (
	copies = `{mem.alloc: {size: SIZE, fill: {seed: #}}, as: a#}
{mem.alloc: {size: SIZE, memory: device, fill: zero}, as: b#}
{mem.view: {buffer: b#}, as: v#}
{mem.copy: {from: a#, to: v#}}
{compare: {actual: b#, expected: {seed: #}}}`
	sends = `{mem.alloc: {size: SIZE, fill: zero}, proc: NEAR, as: a#}
{mem.alloc: {size: SIZE, fill: zero}, proc: FAR, as: b#}
{mem.fill: {buffer: a#, fill: {seed: #}}}
{ucx.send: {conn: OUT, tag: 1, buffer: a#}}
{ucx.recv: {conn: IN, tag: 1, buffer: b#}, expect: {length: SIZE}}
{compare: {actual: b#, expected: {seed: #}}}`
	sendsShort = `{mem.alloc: {size: 64}, proc: NEAR, as: a#}
{mem.alloc: {size: $(SIZE + 64), fill: zero}, proc: FAR, as: b#}
{mem.fill: {buffer: b#, fill: {byte: 5}}}
{ucx.send: {conn: OUT, tag: #, buffer: a#}}
{ucx.recv: {conn: IN, tag: #, buffer: b#}}
{mem.view: {buffer: b#, offset: 64}, as: tail#}
{compare: {actual: tail#, expected: {byte: 5}}}`
	sendsLong = `{mem.alloc: {size: 4}, proc: FAR, as: b#}
{ucx.send: {conn: OUT, tag: #, value: 1}}
{ucx.recv: {conn: IN, tag: #, buffer: b#}, error: truncated}`
	frees = `{mem.alloc: {size: SIZE}, proc: FAR, as: b#}
{mem.alloc: {size: SIZE}, proc: NEAR, as: a#}
{ucx.recv: {conn: IN, tag: #, buffer: b#, wait: false}, as: r#}
{ucx.send: {conn: OUT, tag: #, buffer: a#}, as: s#}
{ucx.wait: {request: r#}}
{ucx.wait: {request: s#}}
{mem.free: {buffer: a#}}`
	cancels = `{mem.alloc: {size: SIZE}, proc: FAR, as: b#}
{ucx.recv: {conn: IN, tag: #, buffer: b#, wait: false}, as: r#}
{mem.info: {buffer: b#}}
{mem.free: {buffer: b#}, error: busy}
{ucx.cancel: {request: r#}}
{ucx.wait: {request: r#}, error: canceled}`
	probes = `{ucx.send: {conn: OUT, tag: #, value: 1}}
{ucx.probe: {conn: IN, tag: #, wait: true}, as: p#}
{assert: p#.found}
{ucx.recv: {conn: IN, tag: #}, expect: {value: 1}}`
	stamps = `{user.ink: {}, proc: FAR}
{mem.alloc: {size: SIZE, fill: zero}, proc: FAR, as: b#}
{user.stamp: {from: b#}}
{compare: {actual: b#, expected: {byte: 7}}}`
	kills = `{mem.alloc: {size: 8MiB}, as: a#}
{ucx.send: {conn: link.out, tag: #, buffer: a#}, as: s#}
{ucx.probe: {conn: link.back, tag: #, wait: true}}
{proc.kill: {name: peer}}
{ucx.wait: {request: s#}, error: peer_lost}`
)

var noise = []string{
	copies, sends, sendsShort, sendsLong, frees, cancels, probes,
	"{ucx.info: {conn: OUT}}", "{ucx.flush: {conn: OUT}}", "{proc.usage: {name: FAR}}",
}

// exposes gives for each bug a motif that shows it, and how.
var exposes = map[string]struct {
	motif string
	code  ops.Code
	at    string
}{
	"idle-copy":        {copies, ops.Mismatch, "compare"},
	"corrupts":         {sends, ops.Mismatch, "compare"},
	"spills":           {sendsShort, ops.Mismatch, "compare"},
	"miscounts":        {sends, ops.Mismatch, "length"},
	"truncates":        {sends, ops.Truncated, "ucx.recv"},
	"crashes":          {sends, ops.Crash, "ucx.recv"},
	"loses":            {sends, ops.Timeout, "ucx.recv"},
	"stays-busy":       {frees, ops.Busy, "mem.free"},
	"hides-loss":       {kills, ops.Mismatch, "ucx.wait"},
	"hides-busy":       {cancels, ops.Mismatch, "mem.free"},
	"hides-cancel":     {cancels, ops.Mismatch, "ucx.wait"},
	"hides-truncation": {sendsLong, ops.Mismatch, "ucx.recv"},
	"blind-probe":      {probes, ops.Mismatch, "found"},
	"lazy-stamp":       {stamps, ops.Mismatch, "compare"},
}

// directions holds the replacements for a motif's ends and processes, for each way that its messages may go.
var directions = [][]string{
	{"OUT", "link.out", "IN", "link.back", "NEAR", "main", "FAR", "peer"},
	{"OUT", "link.back", "IN", "link.out", "NEAR", "peer", "FAR", "main"},
}

// generator writes a scenario and its includes into a folder.
type generator struct {
	t      *testing.T
	random *rand.Rand
	folder string
}

func (g generator) write(name, text string) string {
	path := filepath.Join(g.folder, name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		g.t.Fatal(err)
	}
	return path
}

// generate writes a scenario that passes. It has the exposing motif at a large size, among other motifs at small sizes.
func generate(t *testing.T, random *rand.Rand, exposing string) string {
	g := generator{t: t, random: random, folder: t.TempDir()}
	g.write("_pair.yaml", `steps:
  - {ucx.open: {error_mode: $(mode)}, as: a}
  - {ucx.open: {error_mode: $(mode)}, proc: peer, as: b}
  - {ucx.connect: {from: a, to: b}, as: out}
  - {ucx.connect: {from: b, to: a}, as: back}
`)
	steps := []string{"{include: {file: _pair.yaml, with: {mode: peer}}, as: link}"}
	count := 3 + random.IntN(4)
	chosen := random.IntN(count)
	if exposing == kills {
		chosen = count - 1
	}
	for i := range count {
		motif := noise[random.IntN(len(noise))]
		size := 1 + random.IntN(large-65)
		if i == chosen {
			motif = exposing
			size = large + random.IntN(100_000)
		}
		steps = append(steps, g.place(motif, i, size)...)
	}
	const header = "timeout: 4s\nenv: {UCX_TLS: tcp, UCX_RNDV_THRESH: 8k}\nprocs: {peer: {}, idle: {}}\nsteps:\n  - "
	return g.write("generated.yaml", header+strings.Join(steps, "\n  - ")+"\n")
}

// place gives the steps for the motif with a number: an include, a repeat, an `each`, a block, or the bare steps.
func (g generator) place(motif string, number, size int) []string {
	direction := directions[g.random.IntN(2)]
	filled := strings.NewReplacer(append(direction, "#", fmt.Sprint(10+number))...).Replace(motif)
	asList := func(lines string) string { return "[" + strings.ReplaceAll(lines, "\n", ", ") + "]" }
	withSize := strings.ReplaceAll(filled, "SIZE", fmt.Sprint(size))
	withName := strings.NewReplacer("$(SIZE", "$(size", "SIZE", "$(size)").Replace(filled)

	shape := g.random.IntN(5)
	switch {
	case shape == 0:
		g.write(fmt.Sprintf("_%d.yaml", number), "vars: {size: 1, link: 0}\nsteps: "+asList(withName)+"\n")
		return []string{fmt.Sprintf("{include: {file: _%d.yaml, with: {size: %d, link: link}}}", number, size)}
	case shape == 1 && motif != kills:
		return []string{fmt.Sprintf("{repeat: {times: %d, steps: %s}}", 2+g.random.IntN(3), asList(withSize))}
	case shape == 2 && motif != kills:
		return []string{fmt.Sprintf("{each: {size: [8, %d, 16]}, steps: %s}", size, asList(withName))}
	case shape == 3:
		return []string{fmt.Sprintf("{steps: %s, as: part%d}", asList(withSize), number)}
	}
	return strings.Split(withSize, "\n")
}

func TestAResultFailsWithItsBugAndPassesWithout(t *testing.T) {
	optest.Need(t, "ucx")
	for i, bug := range slices.Sorted(maps.Keys(bugs)) {
		for seed := range *seeds {
			t.Run(fmt.Sprint(bug, "/", seed), func(t *testing.T) {
				t.Parallel()
				shown := exposes[bug]
				random := rand.New(rand.NewPCG(uint64(seed), uint64(i)))
				result := shrink(t, bug, generate(t, random, shown.motif))
				optest.Catch(t, bug, optest.Want{Code: shown.code, At: shown.at}, result.path)
				// A timeout that was cut short is for the failure, and a busy machine may need more.
				optest.Pass(t, optest.File(t, strings.ReplaceAll(result.text, "timeout: 100ms", "timeout: 30s")))
				// The two ends, the motif, and an exchange that was the last use of a connection.
				most := 4 + len(strings.Split(shown.motif, "\n")) + 4
				if steps := len(result.ops()); steps > most {
					t.Errorf("it has %d steps, and %d would do", steps, most)
				}
			})
		}
	}
}
