package cli

import (
	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/schema/grammar"
)

// flagSet is the flags of one command, which fill in its options.
type flagSet struct {
	*pflag.FlagSet
	Program
	// set holds the program's back ends.
	set *machine.Set
	// args are the words after the command's name.
	args []string
	// parsers turn the flags' texts into options, once the command line has been read.
	parsers []func() error
}

func newFlagSet(name string, program Program, set *machine.Set, args []string) *flagSet {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.Usage = func() {} // The command prints its own help.
	return &flagSet{FlagSet: flags, Program: program, set: set, args: args}
}

// onParse adds a parser.
func (f *flagSet) onParse(parser func() error) {
	f.parsers = append(f.parsers, parser)
}

// parse runs every parser, since a report's path is needed even after an error, and gives the first error.
func (f *flagSet) parse() error {
	var first error
	for _, parser := range f.parsers {
		err := parser()
		if first == nil {
			first = err
		}
	}
	return first
}

// given gives the value of each flag that the command line has.
func (f *flagSet) given() map[string]string {
	values := map[string]string{}
	f.Visit(func(flag *pflag.Flag) { values[flag.Name] = flag.Value.String() })
	return values
}

// names lists all flags of the command, with their dashes.
func (f *flagSet) names() []string {
	var names []string
	f.VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return names
}

// catalog describes the program's ops.
func (f *flagSet) catalog() *grammar.Catalog {
	return grammar.NewCatalog(f.Ops, f.set.Backends)
}
