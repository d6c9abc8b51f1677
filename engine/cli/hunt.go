package cli

import (
	"fmt"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/repro/hunt"
)

// hunting is one call of `runner hunt`.
type hunting struct {
	hunt.Hunt
	flags *flagSet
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
	h.Reports = f.reports(&h.Reads, "print a line for each case, with its variables")
	h.Rerun = func(path string) string { return f.rerunOfFinding(&h.Options, h.Target, path) }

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
func (h *hunting) parse() error {
	if err := h.flags.parse(); err != nil {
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
	return nil
}

func (h *hunting) run(operands []string) error {
	ctx, release := interruptible()
	defer release()
	return h.Run(ctx, operands, h.parse())
}
