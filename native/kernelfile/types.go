package kernelfile

import (
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"regexp"
	"strconv"
	"strings"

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
	for _, k := range kernels {
		symbols = append(symbols, k.Symbol)
	}
	prototypes := debuginfo.Functions(data, symbols)
	for i, k := range kernels {
		if p := prototypes[k.Symbol]; p != nil && describes(p, k) {
			kernels[i].Types = p.Parameters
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

func cubinSection(file *elf.File, name string) []byte {
	section := file.Section(name)
	if section == nil {
		return nil
	}
	data, _ := section.Data() // Damaged debug information counts as none.
	return data
}

// ptxData matches a line of a section, such as ".b8 105,110,116".
var ptxData = regexp.MustCompile(`\.b(8|16|32|64)[ \t]+([^\n]*)`)

// ptxSection assembles a section of PTX text. A label, which stands for an address or another section, gives 0.
func ptxSection(text, name string) (data []byte) {
	block := regexp.MustCompile(`\.section\s+` + regexp.QuoteMeta(name) + `\s*\{([^}]*)`)
	for _, body := range block.FindAllStringSubmatch(text, -1) {
		for _, line := range ptxData.FindAllStringSubmatch(body[1], -1) {
			bits, _ := strconv.Atoi(line[1])
			for item := range strings.SplitSeq(line[2], ",") {
				value, _ := strconv.ParseInt(strings.TrimSpace(item), 0, 64)
				data = append(data, binary.LittleEndian.AppendUint64(nil, uint64(value))[:bits/8]...)
			}
		}
	}
	return data
}
