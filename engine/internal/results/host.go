package results

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/ops"
)

// Fact is one line of a machine's record. Its Value is "" where the machine has no such thing.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// HostFacts spells out a machine's record, Env aside, with the same names in the same order for every machine.
func HostFacts(h ops.Host) []Fact {
	ucxCUDA := ""
	if h.UCXCUDA {
		ucxCUDA = "yes"
	}
	return []Fact{
		{"device", h.Device},
		{"GPU", h.GPU},
		{"GPUs", count(h.GPUs)},
		{"GPU memory", gibibytes(h.GPUMemory)},
		{"driver", h.Driver},
		{"GDR", h.GDR},
		{"GDRCopy", h.GDRCopy},
		{"UCX", h.UCX},
		{"UCX path", h.UCXPath},
		{"UCX transports", strings.Join(slices.Sorted(slices.Values(h.UCXTransports)), " ")},
		{"UCX CUDA support", ucxCUDA},
		{"CPU", h.CPU},
		{"cores", count(h.Cores)},
		{"memory", gibibytes(h.Memory)},
		{"OS", h.OS},
		{"runner", h.Runner},
	}
}

// HostDifferences gives a line for each way in which b, the machine of now,
// differs from a, the earlier one: "UCX: was 1.13.1, now 1.22.0".
func HostDifferences(a, b ops.Host) []string {
	var lines []string
	compare := func(name, was, now string) {
		if was != now {
			lines = append(lines, fmt.Sprintf("%s: was %s, now %s", name, was, now))
		}
	}
	now := HostFacts(b)
	for i, was := range HostFacts(a) {
		compare(was.Name, cmp.Or(was.Value, ops.Absent), cmp.Or(now[i].Value, ops.Absent))
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(a.Env)), maps.Keys(b.Env))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		compare(name, variable(a, name), variable(b, name))
	}
	return lines
}

func variable(h ops.Host, name string) string {
	if value, set := h.Env[name]; set {
		return strconv.Quote(value)
	}
	return "unset"
}

func count(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// gibibytes rounds, since two machines of one build differ by a few pages.
func gibibytes(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
}
