package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"scenariorunner/engine/internal/command/shard"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/repro/hunt"
)

// hunting is one call of `runner hunt`.
type hunting struct {
	hunt.Hunt
	flags    *flagSet
	out      *outputs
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
		h.out = f.outputs(&h.Reads, "print a line for each case, with its variables")
		for _, name := range []string{"launch", "isolate", "rerun-failed"} {
			f.Lookup(name).Hidden = true
		}
		return h.run
	},
}

func (h *hunting) parse(operands []string) error {
	err, part := h.flags.parse(), h.Selection.Shard
	for _, path := range []*string{&h.out.paths.JSON, &h.out.paths.JUnit, &h.out.paths.HTML, &h.Out} {
		*path = shard.Path(*path, part)
	}
	h.out.record.Seed, h.out.record.Set = h.Seed, h.Sets
	err = cmp.Or(err, h.out.noteShard(part, h.Given["shard"]))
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
	flagErr, out, record := h.parse(operands), h.out, h.out.record
	out.reads.Add(operands...)
	out.reads.Add(h.KnownFile)
	err := cmp.Or(flagErr, unlessInterrupted(ctx, func() error { return h.Open(operands) }))
	if err == nil {
		record.Warnings, err = h.PassedOver, out.open()
	}
	if err != nil {
		return out.stop(err)
	}
	out.retire()
	if record.Host, err = h.Survey(ctx); ctx.Err() != nil {
		return out.stop(errInterrupted)
	} else if err != nil {
		return out.stop(err)
	}
	h.Rerun = h.rerun
	screen := console.New(out.text, out.console)
	err = h.Run(ctx, record, screen)
	return out.verdict(errors.Join(err, out.finish(screen, ctx.Err() != nil)))
}

func (h *hunting) rerun(path string) string {
	words := []string{os.Args[0], "run"}
	for _, flag := range h.InstallFlags() {
		for _, install := range h.Installs[flag.Name] {
			words = append(words, "--"+flag.Name, install)
		}
	}
	if words = append(words, h.FlagWords()...); h.Trust {
		words = append(words, "--trust")
	}
	return shellLine(append(words, path)...)
}
