package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/doc"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/source"
	"scenariorunner/schema/form"
)

// loading holds the flags that decide what the files mean.
type loading struct {
	sets     []string
	installs []string
	trust    bool
	// warns says that the command shows the warnings of the check.
	warns, strict bool
	inputs        inputReader
}

func (l *loading) define(flags *pflag.FlagSet) {
	flags.StringArrayVar(&l.sets, "set", nil, "replace a var or an axis: `NAME=VALUE`, or NAME=[A,B] for an axis")
	flags.StringArrayVar(&l.installs, "ucx", nil, "use the UCX installed under `DIR`; given again, it adds the axis ucx")
	flags.BoolVar(&l.trust, "trust", false, "let scenarios run code, set any variable, reach other hosts and use any file")
}

// defineWarnings is for the commands that show the warnings of the check.
func (l *loading) defineWarnings(flags *pflag.FlagSet) {
	l.warns = true
	flags.BoolVar(&l.strict, "strict", false, "treat the warnings of the check as errors")
}

// suite is the checked scenarios of a command line.
type suite struct {
	loader *scenario.Loader
	cases  []scenario.Case
	inputs map[*source.File]input
	// warnings go into the results of a run.
	warnings []string
	// checked holds the warnings of the check.
	checked []source.Fault
}

// load reads and checks what the operands name. It prints the faults, if there are any.
func (l *loading) load(p Program, operands []string) (*suite, error) {
	loader, err := l.loader(p)
	if err != nil {
		return nil, err
	}
	inputs, err := l.inputs.read(p, operands, l.trust, &loader.Faults)
	if err != nil {
		return nil, err
	}
	s, err := checkInputs(loader, inputs)
	if err != nil || !l.warns {
		return s, err
	}
	for _, warning := range s.checked {
		s.warnings = append(s.warnings, fmt.Sprintf("%s: %s", warning.Place, warning.Message))
		warning.Message = "warning: " + warning.Message
		fmt.Fprint(os.Stderr, warning.Render(console.Text))
	}
	if l.strict && len(s.checked) > 0 {
		return nil, fmt.Errorf("--strict: the check gave %s", describe.Count(len(s.checked), "warning"))
	}
	return s, nil
}

func (l *loading) loader(p Program) (*scenario.Loader, error) {
	var catalog *form.Catalog
	if panicked := scenario.Guard("the declaration of an op", func() { catalog = form.NewCatalog(p.Ops) }); panicked != nil {
		return nil, panicked
	}
	loader := &scenario.Loader{
		Catalog: catalog, Trust: l.trust, Tunable: p.Platform.Tunable,
		Installs: l.installs, Overrides: map[string]*doc.Node{},
	}
	for i, install := range l.installs {
		if info, err := os.Stat(install); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("--ucx %s is not a folder", install)
		} else if slices.Contains(l.installs[:i], install) {
			return nil, fmt.Errorf("--ucx %s is given twice", install)
		}
	}
	for _, set := range l.sets {
		name, text, ok := strings.Cut(set, "=")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, fmt.Errorf("--set takes NAME=VALUE, not %q", set)
		}
		file := &source.File{Name: "--set " + name, Text: text}
		loader.Overrides[name] = &doc.Node{Place: file.At(1, 1), Quoted: true, Value: ""}
		for _, n := range doc.Parse(file, &loader.Faults) {
			loader.Overrides[name] = n
		}
	}
	return loader, nil
}

func checkInputs(loader *scenario.Loader, inputs []input) (*suite, error) {
	s := &suite{loader: loader, inputs: map[*source.File]input{}}
	var scenarios []*scenario.Scenario
	for _, in := range inputs {
		s.inputs[in.file] = in
		scenarios = append(scenarios, loader.Load(in.file)...)
	}
	checker := check.New(loader)
	settable := map[string]bool{}
	for _, loaded := range scenarios {
		loader.Expand(loaded) // Too many cases are refused before any is checked.
	}
	for _, loaded := range scenarios {
		s.cases = append(s.cases, checker.Scenario(loaded)...)
		for _, name := range loaded.Settable() {
			settable[name] = true
		}
	}
	if faults := loader.Faults.List(); len(faults) > 0 {
		printFaults(&loader.Faults)
		return nil, &exit{status: exitUsage}
	}
	s.checked = checker.Warnings()
	for name := range loader.Overrides {
		if !settable[name] {
			return nil, fmt.Errorf("--set: no scenario has a var or an axis %q%s", name, source.Suggest(name, slices.Collect(maps.Keys(settable))))
		}
	}
	return s, nil
}

func printFaults(faults *source.Faults) {
	var text strings.Builder
	for _, fault := range faults.List() {
		text.WriteString(fault.Render(console.Text))
	}
	if faults.Partial() {
		text.WriteString("There may be more faults: mend these first.\n")
	}
	fmt.Fprint(os.Stderr, text.String())
}

func checkCommand() command {
	return command{
		name: "check", operands: "[PATH…]", summary: "Finds the faults in scenarios, without running them.",
		examples: "runner check scenarios/\nrunner check --set size=3MiB first.yaml",
		define: func(p Program, flags *pflag.FlagSet) func([]string) error {
			var l loading
			l.define(flags)
			l.defineWarnings(flags)
			quiet := flags.BoolP("quiet", "q", false, "print nothing if all is well")
			return func(operands []string) error {
				s, err := l.load(p, operands)
				printWarnings(l.inputs.warnings)
				if err == nil && !*quiet {
					fmt.Printf("ok: %s, %s\n", describe.Count(len(s.inputs), "file"), describe.Count(len(s.cases), "case"))
				}
				return err
			}
		},
	}
}
