package kernelfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/native/debuginfo"
)

var (
	// ptxAside matches comments and strings, which could pass for directives.
	ptxAside   = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"[^"\n]*"`)
	ptxVersion = regexp.MustCompile(`^\s*\.version\s`)
	// ptxEntry matches the head of a kernel. Its groups are the symbol and the parameters.
	ptxEntry = regexp.MustCompile(`\.entry\s+([\w$%]+)\s*(?:\(([^)]*)\))?`)
	// ptxParameter matches a parameter's type. Its groups are the type's letter, its bits, and an array's length.
	ptxParameter = regexp.MustCompile(`(?s)\.([busf])(8|16|32|64|128)\b[^\[]*(?:\[\s*(\w+)\s*\])?`)
	ptxAlign     = regexp.MustCompile(`\.align\s+(\w+)`)
)

func readPTX(text string) ([]Kernel, error) {
	text = ptxAside.ReplaceAllString(text, " ")
	if !ptxVersion.MatchString(text) {
		return nil, errors.New("it is neither a cubin nor PTX, which starts with .version")
	}
	var kernels []Kernel
	for _, groups := range ptxEntry.FindAllStringSubmatch(text, -1) {
		kernel, err := readPTXKernel(groups[1], groups[2])
		if err != nil {
			return nil, err
		}
		// A kernel that another kernel launches is also declared ahead.
		isListed := slices.ContainsFunc(kernels, func(other Kernel) bool { return other.Symbol == kernel.Symbol })
		if !isListed {
			kernels = append(kernels, kernel)
		}
	}
	addLaunchNeeds(kernels, text)
	addTypes(kernels, func(name string) []byte { return ptxSection(text, name) })
	return kernels, nil
}

// readPTXKernel reads the list of a kernel's parameters.
func readPTXKernel(symbol, parameters string) (Kernel, error) {
	kernel := Kernel{Symbol: symbol}
	for parameter := range strings.SplitSeq(parameters, ",") {
		parameter = strings.TrimSpace(parameter)
		if parameter == "" {
			continue
		}
		size, declared := readPTXParameter(parameter)
		if size == 0 {
			return Kernel{}, fmt.Errorf("%s has a parameter of no known size: %s", symbol, parameter)
		}
		kernel.Parameters = append(kernel.Parameters, size)
		kernel.Declared = append(kernel.Declared, declared)
	}
	return kernel, nil
}

var ptxKinds = map[string]debuginfo.Kind{"f": debuginfo.Floating, "u": debuginfo.Integer, "s": debuginfo.Integer}

// readPTXParameter reads a declaration such as ".param .align 8 .b8 name[24]". Its size is 0 if that is not known.
func readPTXParameter(parameter string) (size int64, declared Declaration) {
	groups := ptxParameter.FindStringSubmatch(parameter)
	if groups == nil {
		return 0, Declaration{}
	}
	letter, length := groups[1], groups[3]
	bits, _ := strconv.ParseInt(groups[2], 10, 32)
	if length == "" {
		return bits / 8, Declaration{Kind: ptxKinds[letter]}
	}
	// A struct is declared as an array.
	if align := ptxAlign.FindStringSubmatch(parameter); align != nil {
		declared.Align, _ = strconv.ParseInt(align[1], 0, 32)
	}
	count, _ := strconv.ParseInt(length, 0, 32)
	return bits / 8 * count, declared
}

// ptxData matches a line of a section, such as ".b8 105,110,116".
var ptxData = regexp.MustCompile(`\.b(8|16|32|64)[ \t]+([^\n]*)`)

// ptxSection assembles a section of PTX text. A label, which stands for an address or another section, gives 0.
func ptxSection(text, name string) []byte {
	var data []byte
	block := regexp.MustCompile(`\.section\s+` + regexp.QuoteMeta(name) + `\s*\{([^}]*)`)
	for _, body := range block.FindAllStringSubmatch(text, -1) {
		for _, line := range ptxData.FindAllStringSubmatch(body[1], -1) {
			bits, _ := strconv.Atoi(line[1])
			for item := range strings.SplitSeq(line[2], ",") {
				value, _ := strconv.ParseInt(strings.TrimSpace(item), 0, 64)
				wide := binary.LittleEndian.AppendUint64(nil, uint64(value))
				data = append(data, wide[:bits/8]...)
			}
		}
	}
	return data
}
