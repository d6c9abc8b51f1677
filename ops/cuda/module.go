package cuda

import (
	"fmt"
	"slices"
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

// find gives a kernel by its symbol, or by its C++ name if no other kernel has that name.
func (m *module) find(entry string) (kernelfile.Kernel, error) {
	var allNames []string
	var namesakes []kernelfile.Kernel
	for _, kernel := range m.kernels {
		if kernel.Symbol == entry {
			return kernel, nil
		}
		name := demangle.Filter(kernel.Symbol, demangle.NoParams)
		allNames = append(allNames, name)
		if withoutSpaces(name) == withoutSpaces(entry) {
			namesakes = append(namesakes, kernel)
		}
	}
	if len(namesakes) == 1 {
		return namesakes[0], nil
	}
	return kernelfile.Kernel{}, errNoSingleKernel(entry, namesakes, allNames)
}

func withoutSpaces(name string) string { return strings.ReplaceAll(name, " ", "") }

// errNoSingleKernel says why an entry names no kernel, or several.
func errNoSingleKernel(entry string, namesakes []kernelfile.Kernel, allNames []string) error {
	if len(allNames) == 0 {
		return argument.Invalid("entry",
			"the module has no kernel %q, nor any other (a template must be instantiated)", entry)
	}
	if len(namesakes) == 0 {
		return argument.Invalid("entry", "the module has no kernel %q (it has: %s)", entry, listed(allNames))
	}
	var symbols []string
	for _, kernel := range namesakes {
		symbols = append(symbols, kernel.Symbol)
	}
	return argument.Invalid("entry",
		"several kernels are named %q (name one by its symbol: %s)", entry, listed(symbols))
}

// listed joins names for a message, and cuts a long list short.
func listed(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// match gives the entry's kernel, if it takes such arguments.
func (m *module) match(entry string, values []argument.Value) (kernelfile.Kernel, error) {
	kernel, err := m.find(entry)
	if err != nil {
		return kernel, err
	}
	if len(values) != len(kernel.Parameters) {
		return kernel, errArgumentCount(entry, kernel.Parameters, len(values))
	}
	for i, value := range values {
		if err := checkArgument(entry, kernel, i, value); err != nil {
			return kernel, err
		}
	}
	return kernel, nil
}

// errArgumentCount words a wrong number of arguments, for a kernel whose parameters have these sizes.
func errArgumentCount(entry string, sizes []int64, given int) error {
	remedy := fmt.Sprintf("their sizes in bytes: %v", sizes)
	lacksTwoPointers := given < len(sizes) && slices.Equal(sizes[given:], []int64{8, 8})
	if lacksTwoPointers {
		remedy += "; a Triton kernel ends in two pointers that its source does not show, to global and to profile " +
			"scratch memory: give each a buffer, or {pointer: 0} if the kernel's metadata has a size of 0 for it"
	}
	return argument.Invalid("args", "%s takes %d arguments, and args has %d (%s)", entry, len(sizes), given, remedy)
}
