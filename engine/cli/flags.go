package cli

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/shard"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/schema/grammar"
)

// flagSet is the flags of one command, which fill in its options.
type flagSet struct {
	*pflag.FlagSet
	Program
	set *machine.Set
	// args are the words after the command's name.
	args []string
	// parsers finish the options, once the command line has been read.
	parsers []func() error
}

// parse runs every parser, since a report's path is needed even after an error.
func (f *flagSet) parse() (err error) {
	for _, parser := range f.parsers {
		err = cmp.Or(err, parser())
	}
	return err
}

// given gives the value of each flag that the command line has.
func (f *flagSet) given() map[string]string {
	values := map[string]string{}
	f.Visit(func(flag *pflag.Flag) { values[flag.Name] = flag.Value.String() })
	return values
}

// loading defines the flags that decide what the files mean.
func (f *flagSet) loading(r *suite.Reader, installUse string) {
	f.StringArrayVar(&r.Sets, "set", nil, "replace a var or an axis: `NAME=VALUE`, or NAME=[A,B] for an axis")
	f.installs(r, installUse)
	f.BoolVar(&r.Trust, "trust", false, "let scenarios run code, set any variable, reach other hosts and use any file")
}

// addsAxis ends the help of a flag that names installs, for a command that runs a case on each.
const addsAxis = "; named or given again, it adds an axis"

// installs defines the flags that name installs. use ends their help.
func (f *flagSet) installs(r *suite.Reader, use string) {
	r.Ops = f.Ops
	r.BuiltIn = f.Suite
	r.Set = f.set
	r.Version = buildCommit()
	r.Installs = map[string][]string{}
	for _, flag := range f.set.InstallFlags() {
		values := f.StringArray(flag.Name, nil, flag.Help+use)
		f.parsers = append(f.parsers, func() error {
			r.Installs[flag.Name] = *values
			return nil
		})
	}
}

// catalog describes the program's ops.
func (f *flagSet) catalog() *grammar.Catalog { return grammar.NewCatalog(f.Ops, f.set.Backends) }

// backends defines the flags that choose the libraries.
func (f *flagSet) backends(c *machine.Choice) {
	for _, flag := range f.set.PlainFlags() {
		f.String(flag.Name, flag.Default(), flag.Help)
	}
	f.StringSliceVar(&c.Require, "require", nil, "exit 3 unless the machine really has all of a `LIST` of "+strings.Join(f.set.Words(), ", "))
	f.parsers = append(f.parsers, func() (err error) {
		word := func(flag, text string, words []string) string {
			if text = strings.ToLower(strings.TrimSpace(text)); !slices.Contains(words, text) && err == nil {
				err = fmt.Errorf("--%s has no value %q%s", flag, text, source.Suggest(text, words))
			}
			return text
		}
		c.Given = f.given()
		for _, flag := range f.set.PlainFlags() {
			if text := c.Value(flag); flag.Words != nil && text != flag.Words[0] {
				c.Given[flag.Name] = word(flag.Name, text, flag.Words)
			}
		}
		for i, text := range c.Require {
			c.Require[i] = word("require", text, f.set.Words())
		}
		return cmp.Or(c.Check(), err)
	})
}

// execution defines the flags that say how one case runs.
func (f *flagSet) execution(o *command.Options, outUse string) {
	var launches []string
	seed := f.String("seed", "1", "the seed of random fills: a number `N`, or random")
	timeout := f.String("timeout", command.DefaultTimeout.String(), "the `DURATION` that a step may take, unless its scenario says")
	f.BoolVar(&o.Isolate, "isolate", false, "give each case fresh processes")
	f.parsers = append(f.parsers, func() (err error) {
		if strings.EqualFold(*seed, "random") {
			o.Seed = rand.Uint64N(1 << 53) // Any reader of JSON keeps such a number exact.
		} else if o.Seed, err = strconv.ParseUint(strings.TrimSpace(*seed), 10, 64); err != nil {
			return fmt.Errorf("--seed takes a whole number from 0, or random, not %q", *seed)
		}
		o.Launchers, err = parseLaunchers(launches)
		return cmp.Or(o.SetTimeout(*timeout), err)
	})
	f.backends(&o.Choice)
	f.StringArrayVar(&launches, "launch", nil, "start a process through a command: `PROC=COMMAND`, as in peer='srun -u -N1'")
	f.StringVar(&o.Out, "out", "runner-out", "the `DIR` for "+outUse)
}

func parseLaunchers(launches []string) (map[string][]string, error) {
	launchers := map[string][]string{}
	for _, launch := range launches {
		name, text, _ := strings.Cut(launch, "=")
		words, err := shellquote.Split(text)
		if err != nil {
			return nil, fmt.Errorf("--launch %s: %w", name, err)
		} else if len(words) == 0 {
			return nil, fmt.Errorf("--launch takes PROC=COMMAND, not %q", launch)
		}
		if secret.Masked(text) != nil {
			return nil, exit.Errorf(exit.Missing, "--launch %s: a credential was masked: put its value back", name)
		}
		launchers[strings.TrimSpace(name)] = words
	}
	return launchers, nil
}

// oneCase defines the flags that replay and shrink share, which run one case on one install.
func (f *flagSet) oneCase(o *command.Options) {
	f.loading(&o.Reader, "")
	f.parsers = append(f.parsers, o.CheckOneInstall)
	f.execution(o, "saved buffers")
}

// selection defines the flags that pick cases.
func (f *flagSet) selection(s *suite.Selection) {
	filter := f.String("filter", "", "only the cases whose id matches `REGEX`")
	f.StringArrayVar(&s.IDs, "case", nil, "only the case with exactly this `ID`; may be given again")
	label := f.String("label", "", "only scenarios whose labels satisfy `EXPR`, as in 'field && !slow'")
	f.StringVar(&s.Earlier, "rerun-failed", "", "only the cases that failed or did not finish in these `RESULTS.json`, with their seed and --set")
	part := f.String("shard", "", "only part `I/N` of the cases, or auto for the place that a launcher gave this process")
	f.parsers = append(f.parsers, func() (err error) {
		s.IDs = secret.Hidden(s.IDs) // As they are in every case's id.
		s.Shard, err = shard.Parse(*part, os.Getenv)
		return cmp.Or(err, s.Narrow(*filter, *label))
	})
}
