package cli

import (
	"cmp"
	"errors"
	"fmt"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/repro/hunt"
)

// hunting is one call of `runner hunt`.
type hunting struct {
	hunt.Hunt
	flags    *flagSet
	out      *command.Reports
	duration string
}

var huntCommand = subcommand{
	name: "hunt", operands: "[PATH…]", summary: "Looks for bugs in a library, with generated programs, or your scenarios, under generated settings.",
	examples: huntExamples,
	define: func(f *flagSet) func([]string) error {
		h := &hunting{flags: f}
		f.StringVar(&h.duration, "for", "5m", "search for this `DURATION`; shrinking what was found last comes on top")
		f.IntVar(&h.Cases, "cases", 0, "run `N` cases, the same ones for the same seed, in place of --for")
		f.IntVarP(&h.Jobs, "jobs", "j", 0, "run `N` cases at once (default: twice what the cores and the memory allow a run)")
		f.StringVar(&h.KnownFile, "known", "", "steer round the titles that this YAML `FILE` lists, and report only what is new")
		f.selection(&h.Selection)
		f.loading(&h.Reader, "; given again, each finding is tried on all")
		f.execution(&h.Options, "the findings")
		f.Lookup("seed").Usage = "the seed of all that is drawn: a number `N`, or random"
		f.Lookup("timeout").DefValue, f.Lookup("timeout").Usage = "a second or so", "the `DURATION` after which a step is suspect, and is tried with more"
		f.Lookup("trust").Usage += ", and draw further variables"
		h.out = f.reports(&h.Reads, "print a line for each case, with its variables")
		for _, name := range []string{"launch", "isolate", "rerun-failed"} {
			f.Lookup(name).Hidden = true
		}
		return h.run
	},
}

func (h *hunting) parse(operands []string) error {
	err, part := h.flags.parse(), h.Selection.Shard
	h.out.NumberPaths(part, h.Given["shard"], &h.Out)
	h.out.Record.Seed, h.out.Record.Set = h.Seed, h.Sets
	err = cmp.Or(err, h.out.NoteShard(part, h.Given["shard"]))
	limit, durationErr := exprvalue.Duration(h.duration)
	if h.Gives("for") || !h.Gives("cases") {
		h.For = limit
	}
	switch {
	case err != nil:
		return err
	case durationErr != nil || limit <= 0:
		return fmt.Errorf("--for takes a duration such as 5m, not %q", h.duration)
	case h.Jobs < 1 && h.Gives("jobs"), h.Cases < 1 && h.Gives("cases"):
		return errors.New("--jobs and --cases must be at least 1")
	case h.Gives("launch"), h.Gives("rerun-failed"):
		return errors.New("a hunt takes neither --launch nor --rerun-failed: it stays on this machine, and draws its own cases")
	case len(operands) == 0 && (h.Gives("case") || h.Gives("filter") || h.Gives("label") || h.Gives("set")):
		return errors.New("--case, --filter, --label and --set are for your own scenarios: give their paths (--cases takes a number of cases)")
	}
	return nil
}

func (h *hunting) run(operands []string) error {
	ctx, release := interruptible()
	defer release()
	reports := h.out
	flagErr := h.parse(operands)
	h.Reads.Add(operands...)
	h.Reads.Add(h.KnownFile)

	// The scenarios are loaded even after flagErr, to learn which files no report may replace.
	err := command.UnlessInterrupted(ctx, func() error { return h.Open(operands) })
	if flagErr != nil {
		return reports.Stop(flagErr)
	}
	if err != nil {
		return reports.Stop(err)
	}
	reports.Record.Warnings = h.PassedOver
	if err := reports.Start(); err != nil {
		return reports.Stop(err)
	}

	reports.Record.Host, err = h.Survey(ctx)
	if ctx.Err() != nil {
		return reports.Stop(command.ErrInterrupted)
	}
	if err != nil {
		return reports.Stop(err)
	}

	h.Rerun = func(path string) string { return h.flags.rerunOfFinding(&h.Options, path) }
	screen := reports.Screen()
	huntErr := h.Run(ctx, reports.Record, screen)
	writeErr := reports.Finish(ctx, screen)
	return reports.Verdict(errors.Join(huntErr, writeErr))
}
