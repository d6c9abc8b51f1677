package ops

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Record holds the facts that back ends have found on a machine, by their keys in results.
// A value is a string, a bool, an int64 or a []string.
type Record map[string]any

// The keys that the engine reads. The engine sets DeviceKey itself, and the back end of the device gives the others.
const (
	// DeviceKey holds [Emulated], or else the name of the back end that opens the device.
	DeviceKey = "device"
	// GPUsKey holds the number of GPUs, and GPUMemoryKey the bytes of memory of one GPU.
	GPUsKey      = "gpus"
	GPUMemoryKey = "gpu_memory"
)

// Text gives a string of the record, or "".
func (r Record) Text(key string) string {
	text, _ := r[key].(string)
	return text
}

// Bool gives a bool of the record, or false.
func (r Record) Bool(key string) bool {
	truth, _ := r[key].(bool)
	return truth
}

// Int gives a number of the record, or 0.
func (r Record) Int(key string) int64 {
	number, _ := r[key].(int64)
	return number
}

// List gives a list of the record, or nil.
func (r Record) List(key string) []string {
	list, _ := r[key].([]string)
	return list
}

// RecordKey describes one entry of a [Record].
type RecordKey struct {
	// Name is the key. Label stands for it in reports.
	Name, Label string
	// InExpressions makes the entry a field of `host`.
	InExpressions bool
	// Bytes says that the entry is an amount of memory.
	Bytes bool
	// Blank, if set, is the entry's value until a probe has run. Without Blank, a record lacks the entry until then.
	Blank any
}

// BlankRecord gives the entries that every record of a program has.
func (all Backends) BlankRecord() Record {
	record := Record{DeviceKey: ""}
	for _, b := range all {
		for _, key := range b.Keys {
			if key.Blank != nil {
				record[key.Name] = key.Blank
			}
		}
	}
	return record
}

// RecordKeys gives the back end's Keys. If it has none, a probe records the version under the back end's name.
func (b *Backend) RecordKeys() []RecordKey {
	if b.Keys == nil && b.Probe != nil {
		return []RecordKey{{Name: b.Name, Label: b.Name, InExpressions: true}}
	}
	return b.Keys
}

// spell gives the entry's value for a report, or "" if the machine has no such thing.
func (key RecordKey) spell(r Record) string {
	switch value := r[key.Name].(type) {
	case nil:
		return ""
	case bool:
		if value {
			return "yes"
		}
		return ""
	case int64:
		if key.Bytes {
			return gibibytes(value)
		}
		return spellCount(value)
	case []string:
		return strings.Join(slices.Sorted(slices.Values(value)), " ")
	default:
		return fmt.Sprint(value)
	}
}

// spellCount gives a count in digits, or "" for 0.
func spellCount(count int64) string {
	if count == 0 {
		return ""
	}
	return strconv.FormatInt(count, 10)
}

// gibibytes spells an amount of memory, or gives "" for 0. It rounds, since like machines differ by a few pages.
func gibibytes(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
}

// InBrackets gives a remark in brackets, after a space, or "" if there is none. It is for a [Backend.Summary].
func InBrackets(remark string) string {
	if remark == "" {
		return ""
	}
	return " (" + remark + ")"
}
