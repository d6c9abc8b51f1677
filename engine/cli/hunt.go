package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/repro/hunt"
)

// hunting is one call of `runner hunt`.
type hunting struct {
	hunt.Hunt
	flags *flagSet
	out   *command.Reports
	// duration is the value of --for.
	duration string
}

var huntCommand = subcommand{
	name:     "hunt",
	operands: "[PATH…]",
	summary:  "Looks for bugs in a library, with generated programs, or your scenarios, under generated settings.",
	examples: huntExamples,
	define: func(f *flagSet) func([]string) error {
		h := &hunting{flags: f}
		h.defineOwnFlags()
		h.defineSharedFlags()
		return h.run
	},
}

func (h *hunting) defineOwnFlags() {
	f := h.flags
	targets := f.set.Targets()
	var defaultTarget string
	if len(targets) > 0 {
		defaultTarget = targets[0]
	}
	f.StringVar(&h.Target, "target", defaultTarget,
		"hunt in the back end with this `NAME`: "+strings.Join(targets, ", "))
	f.StringVar(&h.duration, "for", "5m", "search for this `DURATION`; shrinking what was found last comes on top")
	f.IntVar(&h.Cases, "cases", 0, "run `N` cases, the same ones for the same seed, in place of --for")
	f.IntVarP(&h.Jobs, "jobs", "j", 0,
		"run `N` cases at once (default: twice what the cores and the memory allow a run)")
	f.StringVar(&h.KnownFile, "known", "",
		"steer round the titles that this YAML `FILE` lists, and report only what is new")
}

// defineSharedFlags defines the flags that `run` has too, and adapts their help to a hunt.
func (h *hunting) defineSharedFlags() {
	f := h.flags
	f.selection(&h.Selection)
	f.loading(&h.Reader, "; given again for the target, each finding is tried on all")
	f.execution(&h.Options, "the findings")
	h.out = f.reports(&h.Reads, "print a line for each case, with its variables")

	f.Lookup("seed").Usage = "the seed of all that is drawn: a number `N`, or random"
	f.Lookup("set").Usage = "set a var of the target's hunter, or a var or an axis of your scenarios: `NAME=VALUE`"
	f.Lookup("trust").Usage += ", and draw further variables"
	timeout := f.Lookup("timeout")
	timeout.DefValue = "a second or so"
	timeout.Usage = "the `DURATION` after which a step is suspect, and is tried with more"
	for _, name := range []string{"launch", "isolate", "rerun-failed"} {
		f.Lookup(name).Hidden = true
	}
}

// parse reads the flags.
func (h *hunting) parse(operands []string) error {
	flagErr := h.flags.parse()

	// An error goes into the reports, so their paths and their record are completed first.
	part := h.Selection.Shard
	h.out.NumberPaths(part, h.Given["shard"], &h.Out)
	h.out.Record.Seed = h.Seed
	h.out.Record.Set = h.Sets
	shardErr := h.out.NoteShard(part, h.Given["shard"])
	if err := cmp.Or(flagErr, shardErr); err != nil {
		return err
	}

	limit, err := exprvalue.Duration(h.duration)
	if err != nil || limit <= 0 {
		return fmt.Errorf("--for takes a duration such as 5m, not %q", h.duration)
	}
	// --cases replaces the default duration, but not a duration that is given.
	if h.Gives("for") || !h.Gives("cases") {
		h.For = limit
	}
	return h.checkFlags(operands)
}

func (h *hunting) checkFlags(operands []string) error {
	selectsCases := h.Gives("case") || h.Gives("filter") || h.Gives("label")
	switch {
	case h.Jobs < 1 && h.Gives("jobs"), h.Cases < 1 && h.Gives("cases"):
		return errors.New("--jobs and --cases must be at least 1")
	case h.Gives("launch"), h.Gives("rerun-failed"):
		return errors.New("a hunt takes neither --launch nor --rerun-failed: " +
			"it stays on this machine, and draws its own cases")
	case selectsCases && len(operands) == 0:
		return errors.New("--case, --filter and --label are for your own scenarios: " +
			"give their paths (--cases takes a number of cases)")
	}
	return nil
}

func (h *hunting) run(operands []string) error {
	ctx, release := interruptible()
	defer release()
	if err := h.prepare(ctx, operands); err != nil {
		return h.out.Stop(err)
	}

	h.Rerun = func(path string) string { return h.flags.rerunOfFinding(&h.Options, h.Target, path) }
	screen := h.out.Screen()
	huntErr := h.Run(ctx, h.out.Record, screen)
	reportErr := h.out.Finish(ctx, screen)
	return h.out.Verdict(errors.Join(huntErr, reportErr))
}

// prepare reads the flags and the files, opens the reports, and looks at the machine.
func (h *hunting) prepare(ctx context.Context, operands []string) error {
	flagErr := h.parse(operands)
	// The files are read even after a wrong flag, since no report of that error may replace one of them.
	h.Reads.Add(operands...)
	h.Reads.Add(h.KnownFile)
	h.out.Withdraw()
	openErr := command.UnlessInterrupted(ctx, func() error { return h.Open(operands) })
	if err := cmp.Or(flagErr, openErr); err != nil {
		return err
	}

	h.out.Record.Warnings = h.PassedOver
	if err := h.out.Start(); err != nil {
		return err
	}

	host, err := h.Survey(ctx)
	h.out.Record.Host = host
	if ctx.Err() != nil {
		return command.ErrInterrupted
	}
	return err
}
