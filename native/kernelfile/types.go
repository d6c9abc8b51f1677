package kernelfile

import (
	"debug/dwarf"

	"scenariorunner/native/debuginfo"
)

// addTypes gives the kernels their Types, if the file has debug information. section gives a section's bytes, or nil.
func addTypes(kernels []Kernel, section func(name string) []byte) {
	info := section(".debug_info")
	if info == nil {
		return
	}
	// NVIDIA's compiler keeps all names within .debug_info, and no type needs a relocation.
	data, err := dwarf.New(section(".debug_abbrev"), nil, nil, info, nil, nil, nil, nil)
	if err != nil {
		return
	}
	var symbols []string
	for _, kernel := range kernels {
		symbols = append(symbols, kernel.Symbol)
	}
	prototypes := debuginfo.Functions(data, symbols)
	for i, kernel := range kernels {
		prototype := prototypes[kernel.Symbol]
		if prototype != nil && describes(prototype, kernel) {
			kernels[i].Types = prototype.Parameters
		}
	}
}

// describes reports whether a prototype has the kernel's parameters. A compiler may add some, as Triton does.
func describes(p *debuginfo.Prototype, k Kernel) bool {
	if len(p.Parameters) != len(k.Parameters) {
		return false
	}
	for i, t := range p.Parameters {
		if t.Kind != debuginfo.Unknown && t.Size != k.Parameters[i] {
			return false
		}
	}
	return true
}
