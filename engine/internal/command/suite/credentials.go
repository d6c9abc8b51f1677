package suite

import (
	"slices"
	"strings"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/secret"
)

// LearnSets notes the credentials among the values of --set.
func LearnSets(sets []string) {
	for _, set := range sets {
		name, text, _ := strings.Cut(set, "=")
		name = strings.TrimSpace(name)
		text = strings.TrimSpace(text)
		hasParts := false
		for _, n := range yamltree.Parse(&source.File{Text: text}, &source.Diagnostics{}) {
			learnNode(name, name, n)
			hasParts = len(n.Items) > 0
		}
		// A value is recorded as it was typed, and YAML may have read only a part of that text.
		if !hasParts {
			secret.Learn(name, text)
		}
	}
}

// learnNode notes the credentials in the part of a var's value that is at path.
func learnNode(name, path string, n *yamltree.Node) {
	if n.Kind == yamltree.Scalar {
		secret.LearnPart(name, path, n.Text)
	}
	for i, item := range n.Items {
		if n.Kind == yamltree.Map {
			learnNode(name, path+"."+n.Keys[i].Text, item)
		} else {
			learnNode(name, path, item)
		}
	}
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
