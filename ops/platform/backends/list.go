// Package backends joins a program's back ends into the one machine that the
// engine sees, and declares those that come with every [ops.Platform].
//
// It is shared by the schema and the engine, and is not meant for other programs.
package backends

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/ops"
)

// List is all the back ends of a program, the standard ones first.
type List []*ops.Backend

var (
	plainWord  = regexp.MustCompile(`^[a-z][a-z0-9]*$`)
	dashedWord = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
)

// NewList gives the standard back ends, the listed ones, and those that the ops
// use, unless a listed one has that name. It panics on a wrong declaration.
func NewList(listed []*ops.Backend, of []ops.Op) List {
	list := slices.Concat(standard, listed)
	for _, op := range of {
		for _, b := range slices.Concat(op.Declaration().Uses, op.Declaration().Brings) {
			if !slices.ContainsFunc(list, func(other *ops.Backend) bool { return other.Name == b.Name }) {
				list = append(list, b)
			}
		}
	}
	taken := map[string]bool{}
	take := func(what, name string) {
		key := fmt.Sprintf("the %s %q", what, name)
		if taken[key] || !dashedWord.MatchString(name) {
			panic(key + " is taken, or is no lower-case word")
		}
		taken[key] = true
	}
	take("flag", InstallFlag.Name)
	for _, b := range list {
		if take("back end's name", b.Name); !plainWord.MatchString(b.Name) || b.Probe != nil && ops.IsHostField(b.Name) {
			panic(fmt.Sprintf("a back end's name is a lower-case word that is no field of host yet, not %q", b.Name))
		}
		for _, offer := range offers(b) {
			take("word", offer.Word)
		}
		for _, flag := range b.Flags {
			take("flag", flag.Name)
		}
	}
	return list
}

// Own gives the back ends that are not standard.
func (l List) Own() List { return l[len(standard):] }

// offers gives all that a back end can be required for.
func offers(b *ops.Backend) []ops.Offer {
	if b.Probe == nil || slices.ContainsFunc(b.Offers, func(o ops.Offer) bool { return o.Word == b.Name }) {
		return b.Offers
	}
	return append([]ops.Offer{{Word: b.Name}}, b.Offers...)
}

// Words lists the words of `requires` and --require.
func (l List) Words() (words []string) {
	for _, b := range l {
		for _, offer := range offers(b) {
			words = append(words, offer.Word)
		}
	}
	return words
}

// Titles names the back ends that have variables, as in "UCX, CUDA and GDRCopy".
func (l List) Titles() string {
	var titles []string
	for _, b := range l {
		if b.Prefix != "" {
			titles = append(titles, title(b))
		}
	}
	return strings.Join(titles[:len(titles)-1], ", ") + " and " + titles[len(titles)-1]
}

// Flags lists the back ends' flags, apart from [InstallFlag].
func (l List) Flags() (flags []ops.Flag) {
	for _, b := range l {
		flags = append(flags, b.Flags...)
	}
	return flags
}

// HasFlag reports whether a flag is among [List.Flags].
func (l List) HasFlag(name string) bool {
	return slices.ContainsFunc(l.Flags(), func(flag ops.Flag) bool { return flag.Name == name })
}

// HasLabel reports whether a label is one whose built-in scenarios run only on request.
func (l List) HasLabel(label string) bool {
	return slices.ContainsFunc(l, func(b *ops.Backend) bool { return b.Label != "" && b.Label == label })
}

// Records reports whether a variable is one that a record keeps.
func (l List) Records(variable string) bool {
	return slices.ContainsFunc(l, func(b *ops.Backend) bool { return b.Prefix != "" && strings.HasPrefix(variable, b.Prefix) })
}

// Fields gives a machine's record as expressions see it.
func (l List) Fields(h ops.Host) map[string]any {
	fields := map[string]any{"ucx": h.UCX, "device": h.Device, "gdr": h.GDR, "gpus": h.GPUs, "memory": int(h.Memory)}
	for _, b := range l {
		if b.Probe != nil {
			fields[b.Name] = h.Version(b.Name)
		}
	}
	return fields
}

// ReportsErrors reports whether a back end says that a function only tells of an error that its caller found.
func (l List) ReportsErrors(function string) bool {
	return slices.ContainsFunc(l, func(b *ops.Backend) bool { return b.Fatal != nil && b.Fatal.MatchString(function) })
}

// Warnings gives the lines of a process's output that a back end takes for warnings.
func (l List) Warnings(output string) (warnings []string) {
	for _, b := range l {
		if b.Warning == nil {
			continue
		}
		for _, groups := range b.Warning.FindAllStringSubmatch(output, -1) {
			warnings = append(warnings, strings.TrimSpace(cmp.Or(append(groups[1:], groups[0])...)))
		}
	}
	return warnings
}
