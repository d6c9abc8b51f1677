package suite

import (
	"slices"
	"strings"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/schema/grammar"
)

// LearnSets notes the credentials among the values of --set.
func LearnSets(sets []string) { eachSetPart(sets, secret.LearnSet) }

// LearnStoredSets notes the credentials among the values of --set in stored results.
func LearnStoredSets(sets []string) { eachSetPart(sets, secret.LearnStoredSet) }

// eachSetPart calls learn for each scalar in the values of --set.
func eachSetPart(sets []string, learn func(secret.SetPart)) {
	for _, set := range sets {
		name, text, _ := strings.Cut(set, "=")
		name = strings.TrimSpace(name)
		text = strings.TrimSpace(text)
		hasParts := false
		for _, document := range yamltree.Parse(&source.File{Text: text}, &source.Diagnostics{}) {
			document.EachScalar(name, func(path string, n *yamltree.Node) {
				printed, _ := exprvalue.Text(n.Value)
				learn(secret.SetPart{Name: name, Path: path, Text: n.Text, Printed: printed})
			})
			hasParts = len(document.Items) > 0
		}
		// A value is recorded as it was typed, and YAML may have read only a part of that text.
		if !hasParts {
			learn(secret.SetPart{Name: name, Path: name, Text: text})
		}
	}
}

// acquitSettings takes the mask off each --set that the scenarios show to be a setting and no credential.
func acquitSettings(loader *scenario.Loader, scenarios []*scenario.Scenario) {
	for name := range loader.Overrides {
		// A value that fills a mask or replaces a credential is a credential too.
		hasCredential := func(s *scenario.Scenario) bool { return s.HasCredential(name) }
		if !secret.Knows(name) || slices.ContainsFunc(scenarios, hasCredential) {
			continue
		}
		// The var is typed if every scenario that has it says so.
		defaults := 0
		typedDefaults := 0
		words := wordsOfOps(loader.Catalog)
		for _, s := range scenarios {
			if !slices.Contains(s.Settable(), name) {
				continue
			}
			defaults++
			if s.Root.Get("matrix").Get(name) != nil || isTyped(s.Root.Get("vars").Get(name)) {
				typedDefaults++
			}
			s.Root.EachScalar("", func(_ string, n *yamltree.Node) { words[n.Text] = true })
		}
		typed := defaults > 0 && typedDefaults == defaults
		secret.Acquit(name, typed, func(value string) bool { return words[value] })
	}
}

// isTyped reports whether a var's default is a number, a bool, a size, a duration or a list. The default may be nil.
func isTyped(written *yamltree.Node) bool {
	if written.IsNull() {
		return false
	}
	if written.Kind == yamltree.Map {
		return !slices.ContainsFunc(written.Items, func(field *yamltree.Node) bool { return !isTyped(field) })
	}
	_, isText := written.Value.(string)
	return !isText
}

// wordsOfOps gives the words that the ops' arguments take, such as "random".
func wordsOfOps(catalog *grammar.Catalog) map[string]bool {
	words := map[string]bool{}
	seen := map[*grammar.Form]bool{}
	var collect func(f *grammar.Form)
	collect = func(f *grammar.Form) {
		if f == nil || seen[f] {
			return
		}
		seen[f] = true
		for _, word := range f.Words {
			words[word] = true
		}
		collect(f.Item)
		for _, field := range f.Fields {
			collect(field.Form)
		}
	}
	for _, op := range catalog.Ops {
		collect(op.Args)
	}
	return words
}

// refuseMasks gives an error if a value of --set has a mask in it, unless a later --set replaces it.
// Such a value comes from a bundle, from earlier results or from a rerun command.
func refuseMasks(sets []string) error {
	var lacking []string
	for _, set := range sets {
		name, text, _ := strings.Cut(set, "=")
		flag := "--set " + strings.TrimSpace(name) + "=VALUE"
		lacking = slices.DeleteFunc(lacking, func(earlier string) bool { return earlier == flag })
		if secret.Masked(text) != nil {
			lacking = append(lacking, flag)
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	return exit.Errorf(exit.Missing, "a credential was masked, so its value is lacking: give %s",
		strings.Join(lacking, " "))
}
