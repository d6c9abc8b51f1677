package cli

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/command/shard"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/machine"
)

// This file defines the groups of flags that several commands share.

// addsAxis ends the help of a flag that names installs, for a command that runs a case on each.
const addsAxis = "; named or given again, it adds an axis"

// loading defines the flags that decide how the scenarios are read. installHelp is as for installs.
func (f *flagSet) loading(r *suite.Reader, installHelp string) {
	f.StringArrayVar(&r.Sets, "set", nil, "replace a var or an axis: `NAME=VALUE`, or NAME=[A,B] for an axis")
	f.installs(r, installHelp)
	f.BoolVar(&r.Trust, "trust", false, "let scenarios run code, set any variable, reach other hosts and use any file")
}

// installs gives a reader the program's parts, and defines the flags that name installs. helpSuffix ends their help.
func (f *flagSet) installs(r *suite.Reader, helpSuffix string) {
	r.Ops = f.Ops
	r.BuiltIn = f.Suite
	r.Set = f.set
	r.Version = buildCommit()
	r.Installs = map[string][]string{}
	for _, flag := range f.set.InstallFlags() {
		values := f.StringArray(flag.Name, nil, flag.Help+helpSuffix)
		f.onParse(func() error {
			r.Installs[flag.Name] = *values
			return nil
		})
	}
}

// backends defines the back ends' other flags, and --require.
func (f *flagSet) backends(c *machine.Choice) {
	for _, flag := range f.set.PlainFlags() {
		f.String(flag.Name, flag.Default(), flag.Help)
	}
	f.StringSliceVar(&c.Require, "require", nil,
		"exit 3 unless the machine really has all of a `LIST` of "+strings.Join(f.set.Words(), ", "))
	f.onParse(func() error {
		c.Given = f.given()
		wordErr := normalizeWords(c)
		if err := c.Check(); err != nil {
			return err
		}
		return wordErr
	})
}

// normalizeWords puts into lower case the values of the flags that take words. It gives the first that is unknown.
func normalizeWords(c *machine.Choice) error {
	var firstErr error
	normalize := func(flag, text string, allowed []string) string {
		word := strings.ToLower(strings.TrimSpace(text))
		if !slices.Contains(allowed, word) && firstErr == nil {
			firstErr = fmt.Errorf("--%s has no value %q%s", flag, word, source.Suggest(word, allowed))
		}
		return word
	}
	for _, flag := range c.PlainFlags() {
		text := c.Value(flag)
		if flag.Words != nil && text != flag.Words[0] {
			c.Given[flag.Name] = normalize(flag.Name, text, flag.Words)
		}
	}
	for i, text := range c.Require {
		c.Require[i] = normalize("require", text, c.Words())
	}
	return firstErr
}

// execution defines the flags that say how one case runs. outHolds names the contents of --out, for its help.
func (f *flagSet) execution(o *command.Options, outHolds string) {
	seed := f.String("seed", strconv.Itoa(command.DefaultSeed), "the seed of random fills: a number `N`, or random")
	f.onParse(func() error { return o.SetSeed(*seed) })

	timeout := f.String("timeout", command.DefaultTimeout.String(),
		"the `DURATION` that a step may take, unless its scenario says")
	f.onParse(func() error { return o.SetTimeout(*timeout) })

	f.BoolVar(&o.Isolate, "isolate", false, "give each case fresh processes")
	f.backends(&o.Choice)

	launches := f.StringArray("launch", nil,
		"start a process through a command: `PROC=COMMAND`, as in peer='srun -u -N1'")
	f.onParse(func() error { return o.SetLaunchers(*launches) })

	f.StringVar(&o.Out, "out", "runner-out", "the `DIR` for "+outHolds)
}

// oneCase defines the flags that replay and shrink share, which run one case on one install.
func (f *flagSet) oneCase(o *command.Options) {
	f.loading(&o.Reader, "")
	f.onParse(o.CheckOneInstall)
	f.execution(o, "saved buffers")
}

// selection defines the flags that pick cases.
func (f *flagSet) selection(s *suite.Selection) {
	filter := f.String("filter", "", "only the cases whose id matches `REGEX`")
	f.StringArrayVar(&s.IDs, "case", nil, "only the case with exactly this `ID`; may be given again")
	label := f.String("label", "", "only scenarios whose labels satisfy `EXPR`, as in 'field && !slow'")
	f.StringVar(&s.Earlier, "rerun-failed", "",
		"only the cases that failed or did not finish in these `RESULTS.json`, with their seed and --set")
	part := f.String("shard", "",
		"only part `I/N` of the cases, or auto for the place that a launcher gave this process")
	f.onParse(func() error {
		var err error
		s.Shard, err = shard.Parse(*part, os.Getenv)
		if err != nil {
			return err
		}
		return s.Narrow(*filter, *label)
	})
}
