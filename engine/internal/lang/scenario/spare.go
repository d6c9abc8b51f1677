package scenario

import (
	"regexp"
	"slices"
	"strconv"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/secret"
)

// This file keeps masks out of the texts that hold a plain credential by chance, as `latest` holds `test`.
// A plain credential looks like a setting: a number, a size or a few words. To spare a text is to mask
// such a credential in fewer places, in all output: see [secret.Spare].

// SpareTexts keeps masks out of the names of the scenarios, and keeps a plain credential
// that one file gives out of the texts of the other files. Call it once all files are loaded.
func (l *Loader) SpareTexts(scenarios []*Scenario) {
	if secret.Count() == 0 {
		return
	}
	writtenIn := map[*source.File][]writtenCredential{}
	for _, s := range scenarios {
		writtenIn[s.File] = append(writtenIn[s.File], s.written...)
	}
	SpareNames(scenarios)
	for _, s := range scenarios {
		// A file holds a credential on purpose if it gives that value as a credential itself.
		// A credential that no file gives comes from --set or the environment, and may stand in any file on purpose.
		onPurpose := func(name, value string) bool {
			hasValue := func(own writtenCredential) bool { return own.value == value }
			return !l.credentials[writtenCredential{name, value}] || slices.ContainsFunc(writtenIn[s.File], hasValue)
		}
		eachText(s.Root, func(text string) { secret.Spare(text, onPurpose) })
	}
}

// SpareNames keeps the masks of plain credentials out of the names of the scenarios. [Loader.SpareTexts] calls it.
// Call it again after the check, in which [Loader.LearnCommand] may find more credentials.
func SpareNames(scenarios []*Scenario) {
	for _, s := range scenarios {
		secret.Spare(s.Name, func(_, _ string) bool { return false })
	}
}

// eachText visits the keys and the scalars at any depth of a node.
func eachText(n *yamltree.Node, visit func(text string)) {
	visit(n.Text)
	for _, key := range n.Keys {
		visit(key.Text)
	}
	for _, item := range n.Items {
		eachText(item, visit)
	}
}

// givesCredential reports whether the scenario's text has a credential under a name, in clear or as a mask.
// It ignores its second argument, the value, which it takes only to serve as the callback of [secret.Spare].
func (s *Scenario) givesCredential(name, _ string) bool {
	hasName := func(own writtenCredential) bool { return own.name == name }
	return slices.Contains(s.masked, name) || slices.ContainsFunc(s.written, hasName)
}

// spareLabels keeps masks out of the values that a file gives to an axis, unless the file gives them as credentials.
// It passes over a computed value, which may hold a credential from a var or from --set.
func (s *Scenario) spareLabels(points []Point) {
	for _, point := range points {
		if point.Node == nil || !point.Node.Computed && !point.Node.HoldsExpression() {
			secret.Spare(point.Label, s.givesCredential)
		}
	}
}

var wholeNumber = regexp.MustCompile(`\b\d+\b`)

// spareNumbers keeps masks out of the numbers in a scenario's text, unless the text gives a number as a credential.
func (s *Scenario) spareNumbers() {
	if secret.Count() == 0 {
		return
	}
	s.Root.EachScalar("", func(_ string, n *yamltree.Node) {
		for _, number := range wholeNumber.FindAllString(n.Text, -1) {
			secret.Spare(number, s.givesCredential)
		}
		// A size such as 128KiB is printed in bytes.
		if size, isWhole := n.Value.(int); isWhole {
			secret.Spare(strconv.Itoa(size), s.givesCredential)
		}
	})
}
