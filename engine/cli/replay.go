package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/bundle"
	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/report"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/ops"
)

// reproducing holds the flags that replay and shrink share, which run one case on one install.
type reproducing struct {
	loading   loading
	execution execution
	flags     *pflag.FlagSet
}

func (r *reproducing) define(flags *pflag.FlagSet) {
	r.flags = flags
	r.loading.define(flags)
	r.execution.define(flags)
	flags.Lookup("ucx").Usage = "use the UCX installed under `DIR`"
}

func (r *reproducing) parse() error {
	if len(r.loading.installs) > 1 {
		return errors.New("one case runs on one UCX: give --ucx once")
	}
	return r.execution.parse()
}

// open reads a bundle and checks its case. The recorded flags stand in for
// those that were not given, but for any that would grant something.
func (r *reproducing) open(p Program, path string) (b *bundle.Bundle, loader *scenario.Loader, c scenario.Case, err error) {
	if err = r.parse(); err != nil {
		return nil, nil, c, err
	}
	if b, err = bundle.Read(path); err != nil {
		return nil, nil, c, err
	}
	if err = r.adopt(b.Flags); err != nil {
		return nil, nil, c, fmt.Errorf("%s: the bundle is damaged: %w", path, err)
	}
	if loader, err = r.loading.loader(p); err != nil {
		return nil, nil, c, err
	}
	if loader.Installs = b.Flags.UCXAxis; !loader.Trust {
		loader.MaxIncluded = bundle.MaxIncluded
	}
	file, err := b.File()
	if err != nil {
		return nil, nil, c, err
	}
	// The bundle holds the files of this one case, so no other can be checked.
	checker := check.New(loader)
	checker.Only = b.Case.ID
	var cases []scenario.Case
	for _, s := range loader.Load(file) {
		cases = append(cases, checker.Scenario(s)...)
	}
	switch {
	case loader.Faults.Added() > 0:
		printFaults(&loader.Faults)
		return nil, nil, c, &exit{status: exitUsage}
	case len(cases) == 0:
		return nil, nil, c, fmt.Errorf("%s: its scenario does not have the recorded case %q", path, b.Case.ID)
	}
	return b, loader, cases[0], nil
}

func (r *reproducing) adopt(recorded bundle.Flags) error {
	e, given := &r.execution, r.flags.Changed
	r.loading.sets = slices.Concat(recorded.Set, r.loading.sets)
	if !given("seed") {
		e.seedFlag = strconv.FormatUint(recorded.Seed, 10)
	}
	if !given("timeout") {
		e.timeoutFlag = recorded.Timeout
	}
	if !given("isolate") {
		e.isolate = recorded.Isolate
	}
	// Emulation can be had anywhere. The real thing is used where this machine has it.
	if !given("device") && recorded.Device == ops.Emulated {
		e.device = ops.Emulated
	}
	if !given("gdr") && !given("gdr-lib") && recorded.GDR == ops.Emulated {
		e.gdr = ops.Emulated
	}
	return e.parse()
}

// portable reports whether a variable may be taken from one machine to another.
// A list of visible devices only means something where it was made.
func (p Program) portable(name, text string) bool {
	return p.Platform.Tunable(name, text) && !strings.HasSuffix(name, "_VISIBLE_DEVICES")
}

// tune sets the recorded variables that are portable and not set here, for all workers to come, and lists them.
func (p Program) tune(recorded map[string]string) (applied []string) {
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		if _, set := os.LookupEnv(name); !set && p.portable(name, recorded[name]) && os.Setenv(name, recorded[name]) == nil {
			applied = append(applied, name+"="+recorded[name])
		}
	}
	return applied
}

// prepare sees that the machine can be used for the case, and has every value of a recorded ucx axis run on this machine's install.
func (r *reproducing) prepare(p Program, runner *run.Runner, concerns ops.Need) error {
	surveys := r.execution.surveys(p, r.loading.installs, runner.Pool)
	runner.Surveys = slices.Repeat(surveys, max(len(runner.Loader.Installs), 1))
	return r.execution.insist(surveys, concerns|r.execution.concerns(r.loading.installs))
}

// replaying holds the flags of `runner replay`.
type replaying struct {
	reproducing
	paths   report.Paths
	options console.Options
}

func replayCommand() command {
	return command{
		name: "replay", operands: "BUNDLE", summary: "Runs the case of a failure bundle again, with its seed and flags.",
		examples: `
runner replay failure.tar.gz                     # exit 1 if it fails here too, 0 if it passes
runner replay -v --ucx /opt/ucx failure.tar.gz   # step by step, on another UCX
UCX_TLS=tcp runner replay failure.tar.gz         # your variables win over the recorded ones`,
		define: func(p Program, flags *pflag.FlagSet) func([]string) error {
			r := &replaying{}
			r.define(flags)
			flags.Lookup("out").Usage = "the `DIR` for saved buffers"
			for _, name := range []string{"seed", "timeout"} {
				flags.Lookup(name).DefValue = "as recorded"
			}
			defineReports(flags, &r.paths)
			flags.BoolVarP(&r.options.Verbose, "verbose", "v", false, "trace each step with its values, result and time")
			flags.BoolVarP(&r.options.Quiet, "quiet", "q", false, "print only failures and the last lines")
			return func(operands []string) error {
				if len(operands) != 1 {
					return errors.New("replay takes one bundle: a .tar.gz that `runner run` left under --out")
				}
				return r.replay(p, operands[0])
			}
		},
	}
}

func (r *replaying) replay(p Program, path string) error {
	started := time.Now()
	ctx, stop := interruptible()
	defer stop()
	out := &outputs{paths: r.paths, reads: &r.loading.inputs.reads}
	out.reads.Add(path)
	b, loader, c, err := r.open(p, path)
	if err == nil {
		err = out.open()
	}
	if err != nil {
		return out.stop(newRecord(), err, nil)
	}
	files, text := out.files, out.text
	applied := p.tune(b.Host.Variables())

	runner := r.execution.runner(ctx, p, loader)
	defer runner.Pool.Close()
	spareScenarios(runner, r.execution.out)
	err = r.prepare(p, runner, run.Concerns(c))
	host := hostRecord(runner.Surveys[:1], everything)
	printLines(text, r.circumstances(b, host, applied)...)
	if err != nil && ctx.Err() == nil {
		return out.stop(newRecord(), err, nil)
	}

	screen := console.New(text, r.options)
	if r.options.Verbose {
		runner.Trace = screen.Trace
	}
	result, _ := runner.Case(ctx, c)
	result.OmitUsualLibraries(host)
	screen.Case(result)
	record := &results.Run{
		Version: results.Version, Seed: runner.Seed, Started: started.UTC(), DurationS: time.Since(started).Seconds(),
		Host: host, Interrupted: ctx.Err() != nil, Cases: []results.Case{result},
	}
	record.Summary.Add(result.Status)
	screen.Finish(record)
	writeErr := errors.Join(files.Write(record), report.GitHub(record, text))
	status, verdict := replayVerdict(b, result)
	printLines(text, verdict)
	if status == exitOK && writeErr == nil {
		return nil
	}
	return &exit{cmp.Or(status, exitFailed), writeErr}
}

// printLines keeps each of a stranger's texts to its own line.
func printLines(w io.Writer, lines ...string) {
	for _, line := range lines {
		_, _ = fmt.Fprintln(w, strings.ReplaceAll(console.Text(line), "\n", `\n`))
	}
}

// circumstances says what was recorded, and all that is different now.
func (r *reproducing) circumstances(b *bundle.Bundle, host ops.Host, applied []string) []string {
	lines := []string{fmt.Sprintf("%s, recorded on %s with seed %d: %s", b.Case.ID, b.Created.Format(time.DateOnly), b.Flags.Seed, ending(b.Case))}
	differences := results.HostDifferences(b.Host, host)
	for _, name := range b.Flags.Launched {
		if r.execution.launchers[name] == nil {
			differences = append(differences, "process "+name+": was started by --launch, now on this machine")
		}
	}
	for _, proc := range slices.Sorted(maps.Keys(b.Case.Libraries)) {
		for _, name := range slices.Sorted(maps.Keys(b.Case.Libraries[proc])) {
			if was := b.Case.Libraries[proc][name]; was != b.Host.Version(name) && was != host.Version(name) {
				differences = append(differences, fmt.Sprintf("process %s: had loaded %s %s, and this machine has %s", proc, name, was, cmp.Or(host.Version(name), ops.Absent)))
			}
		}
	}
	if len(differences) == 0 {
		lines = append(lines, "This machine does not differ from the recorded one.")
	} else {
		lines = append(lines, "This machine differs from the recorded one:")
	}
	for _, difference := range differences {
		lines = append(lines, "  "+difference)
	}
	if applied != nil {
		lines = append(lines, "Variables set as recorded: "+strings.Join(applied, " "))
	}
	var left []string
	recorded, inForce := b.Host.Variables(), host.Variables()
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		if now, set := inForce[name]; !set || now != recorded[name] {
			left = append(left, name)
		}
	}
	if left != nil {
		lines = append(lines, "Variables left out, since they are set here or a bundle may not set them: "+strings.Join(left, " "))
	}
	return append(lines, "")
}

// ending says in a few words how a failing case ended.
func ending(c results.Case) string {
	switch f := c.Failure; {
	case f == nil:
		return "a pass where xfail expects a failure"
	case f.Op == "":
		return fmt.Sprintf("%s at %s", f.Code, describe.Place(f))
	default:
		return fmt.Sprintf("%s in %s at %s", f.Code, f.Op, describe.Place(f))
	}
}

func replayVerdict(b *bundle.Bundle, now results.Case) (status int, text string) {
	switch {
	case now.Status == results.Unfinished:
		return exitInterrupted, "The replay was interrupted."
	case now.Status == results.Skip:
		return exitMissing, "It could not run here: " + now.Reason
	case b.FailedAlike(now):
		return exitFailed, "It failed the same way: " + ending(now)
	case now.Status.FailsRun():
		return exitFailed, fmt.Sprintf("It failed in another way: was %s, now %s", ending(b.Case), ending(now))
	case now.Status == results.XFail:
		return exitOK, "It passed, in that its xfail expects this failure here: " + ending(now)
	case b.BelowBaseline:
		return exitMissing, "It ran to its end, but its figures could not be judged: it had failed against a --baseline, which a bundle does not hold."
	case now.Emulated && !b.Case.Emulated:
		return exitOK, "It passed here, but on an emulated back end, where the recorded case had a real one."
	default:
		return exitOK, "It passed here."
	}
}
