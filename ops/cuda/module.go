package cuda

import (
	"fmt"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"scenariorunner/native/device"
	"scenariorunner/native/kernelfile"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
)

// module is a file of kernels.
type module struct {
	kernels []kernelfile.Kernel
	// loaded is nil without a GPU, and in the check.
	loaded device.Module
}

// Kind implements [ops.Resource].
func (*module) Kind() ops.Kind { return "module" }

// Release implements [ops.Resource].
func (m *module) Release() error {
	if m.loaded == nil {
		return nil
	}
	return m.loaded.Unload()
}

// invalid is a failure at an argument. Unlike a mistake, a step may expect it.
func invalid(argument, format string, args ...any) *ops.Error {
	failed := ops.Errorf(ops.Invalid, format, args...)
	failed.Argument = argument
	return failed
}

// find gives a kernel by its symbol, or by its C++ name if no other has that.
func (m *module) find(entry string) (kernelfile.Kernel, error) {
	var names, symbols []string
	var found kernelfile.Kernel
	for _, k := range m.kernels {
		if k.Symbol == entry {
			return k, nil
		}
		name := demangle.Filter(k.Symbol, demangle.NoParams)
		if names = append(names, name); strings.ReplaceAll(name, " ", "") == strings.ReplaceAll(entry, " ", "") {
			found, symbols = k, append(symbols, k.Symbol)
		}
	}
	switch {
	case len(symbols) == 1:
		return found, nil
	case len(symbols) > 1:
		return found, invalid("entry", "several kernels are named %q (name one by its symbol: %s)", entry, listed(symbols))
	case len(names) == 0:
		return found, invalid("entry", "the module has no kernel %q, nor any other (a template must be instantiated)", entry)
	}
	return found, invalid("entry", "the module has no kernel %q (it has: %s)", entry, listed(names))
}

func listed(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// match gives the symbol of the entry, if it takes such arguments.
func (m *module) match(entry string, values []argument.Value) (symbol string, err error) {
	k, err := m.find(entry)
	if err != nil {
		return "", err
	}
	want := k.Parameters
	if len(values) != len(want) {
		remedy := fmt.Sprintf("their sizes in bytes: %v", want)
		if missing := len(want) - len(values); missing == 2 && want[len(want)-1] == 8 && want[len(want)-2] == 8 {
			remedy += "; a Triton kernel ends in two pointers that its source does not show, each {pointer: 0}"
		}
		return "", invalid("args", "%s takes %d arguments, and args has %d (%s)", entry, len(want), len(values), remedy)
	}
	for i, v := range values {
		if err := checkArgument(entry, k, i, v); err != nil {
			return "", err
		}
	}
	return k.Symbol, nil
}
