package proc

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// flood prints a line that matters, and then enough to push it out of what is kept.
const flood = `steps:
  - proc.run: {command: [sh, -c, 'echo ERROR; head -c 1100000 /dev/zero | tr "\0" x; echo end']}
    as: p
`

func TestACutTextCannotBeRead(t *testing.T) {
	for name, steps := range map[string]string{
		"assert":          `  - assert: not (p.output contains "ERROR")`,
		"index":           `  - assert: not (p["output"] contains "ERROR")`,
		"get":             `  - assert: not (get(p, "output") contains "ERROR")`,
		"predicate":       `  - assert: none([p], .output contains "ERROR")`,
		"if":              `  - {assert: false, if: p.output contains "ERROR"}`,
		"splice":          `  - let: {text: "it said $(p.output)"}`,
		"let":             `  - let: {text: p.output}`,
		"in a list":       `  - let: {texts: [p.output]}`,
		"expect":          `  - {proc.wait: {program: p}, expect: {output: ""}, error: mismatch}`,
		"log":             `  - steps: [{proc.log: {}, as: log}, assert: not (log.text contains "ERROR")]`,
		"log of the dead": `  - steps: [proc.exit: {name: main}, {proc.log: {}, as: log}, assert: len(log.text) > 0]`,
	} {
		t.Run(name, func(t *testing.T) {
			o := optest.Run(t, "", "--trust", optest.File(t, flood+steps))
			if len(o.Failed()) != 1 {
				t.Fatal("the case did not fail")
			}
			failure := o.Failed()[0].Failure
			if !failure.Mistake || failure.Line != 4 || !strings.Contains(failure.Message, "too long to keep whole") {
				t.Errorf("the failure is %+v", failure)
			}
		})
	}
}

func TestAResultIsNoText(t *testing.T) {
	file := optest.File(t, flood+`  - assert: not (string([p]) contains "ERROR")`)
	optest.Command(t, "runner", "check", "--trust", file).EndWith(2)
}

func TestTheRestOfACutResultCanBeRead(t *testing.T) {
	optest.Pass(t, "--trust", optest.File(t, flood+`
  - {proc.wait: {program: p}, expect: {exit: 0, truncated: true}}
  - {proc.log: {}, as: log}
  - assert: p.truncated && log.truncated && p.tail endsWith "xend\n" && log.tail == p.tail
  - {proc.run: {command: [head, -c, 1048576, /dev/zero]}, as: full}
  - assert: not full.truncated && len(get(full, "output")) == MiB
`))
}

// Reports leave out a Go runtime's dump and all that follows it.
func TestALogGoesOnAfterAProgramsStackDump(t *testing.T) {
	optest.Pass(t, "--trust", optest.File(t, `steps:
  - proc.run: {command: [printf, 'panic\ngoroutine 1 gp=0x1\nERROR\n']}
  - {proc.log: {}, as: log}
  - assert: log.text contains "ERROR"
`))
}

func TestReadyWaitsForTheRestOfALine(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = writer.Close() }()
	port := newSearch(regexp.MustCompile(`(?m)^port (\d+)$`))
	collected := collect(reader, port)
	defer collected.close()
	isReadyAfter := func(text string) bool {
		if _, err := writer.WriteString(text); err != nil {
			t.Fatal(err)
		}
		collected.catchUp()
		collected.matchUnfinished(time.Hour)
		collected.mu.Lock()
		defer collected.mu.Unlock()
		return port.groups != nil
	}

	if isReadyAfter("port 12") {
		t.Fatalf("half a line gives the groups %q", port.groups)
	}
	if !isReadyAfter("34\n") || !slices.Equal(port.groups, []string{"1234"}) {
		t.Errorf("the whole line gives the groups %q", port.groups)
	}
}

func TestReadyMatchesAsOnTheWholeOutput(t *testing.T) {
	scenario := func(t *testing.T, script, rest string) string {
		const filler = `fill() { head -c $1 /dev/zero | tr "\0" "$2"; }; `
		return optest.File(t, "steps:\n  - proc.run:\n      command: [sh, -c, '"+filler+script+"']\n      "+rest)
	}
	t.Run("a long line", func(t *testing.T) {
		optest.Pass(t, "--trust", scenario(t, "printf key=; fill 200000 x; echo",
			"ready: '^key=(x+)$'\n    as: p\n  - assert: len(p.match[0]) == 200000"))
	})
	for name, test := range map[string]struct{ script, ready string }{
		"within a line":       {"printf a; fill 200000 x; echo", "^x"},
		"within the text":     {`echo a; fill 200000 "\n"`, `\A\n`},
		"after dropped bytes": {"printf a; fill 2500000 x; echo", "^x"},
	} {
		t.Run("no start "+name, func(t *testing.T) {
			want := optest.Want{Code: ops.Mismatch, Line: 2, Says: "matches nothing"}
			optest.Catch(t, "", want, "--trust", scenario(t, test.script, "ready: '"+test.ready+"'"))
		})
	}
}
