package secret

import (
	"slices"
	"strings"
)

// This file takes in what a scenario shows: the credentials in its text, and the values that are none.

// WrittenInVar gives the credentials in a value that a scenario's file gives to a name.
func WrittenInVar(path, value string) []string { return literals(fileFinder.inValue(path, value)) }

// WrittenInAxis gives the credentials in a value that a scenario's file gives to an axis.
func WrittenInAxis(path, value string) []string { return literals(axisFinder.inValue(path, value)) }

// WrittenInVariable gives the credentials in a value that a scenario's file gives to a variable of a process.
func WrittenInVariable(name, value string) []string {
	return literals(stepEnvFinder.inValue(name, value))
}

// WrittenInCommand gives the credentials in a command of a scenario's file, or in any other list or text.
func WrittenInCommand(words ...string) []string { return literals(fileFinder.inCommand(words)) }

// WrittenInProse gives the credentials in a description or a program's source.
func WrittenInProse(text string) []string { return literals(proseFinder.inText(text)) }

var (
	// flowSigns turns a YAML list such as `[login, --password, value]}` into words that spaces separate.
	// A "[" within a word stays, since it marks an index in code.
	flowSigns = strings.NewReplacer(" [", " ", ":[", " ", "]", " ", "}", " ", ",", " ")
	// nextItem matches the line break and the dash before an item of a YAML list that has one item on each line.
	nextItem = pattern(`\r?\n[ \t]*- `)
)

// WrittenInComments gives the credentials in the lines of a file's comments.
// The lines may be prose, or steps that have been commented out.
func WrittenInComments(lines []string) []string {
	var found []string
	for _, line := range lines {
		found = append(found, WrittenInProse(line)...)
	}

	// Search again with each YAML list written as one line of words, so that a flag stands next to its value.
	joined := nextItem().ReplaceAllString(strings.Join(lines, "\n"), " ")
	for line := range strings.Lines(flowSigns.Replace(joined)) {
		found = append(found, WrittenInProse(line)...)
	}
	return distinct(found)
}

// literals drops the texts that hold an expression, start with a shell's variable or are under [shortestMasked] bytes.
func literals(found []string) []string {
	return slices.DeleteFunc(found, func(text string) bool {
		isComputed := strings.Contains(text, "$(") || strings.HasPrefix(strings.TrimLeft(text, `"'`), "$")
		return isComputed || len(text) < shortestMasked
	})
}

// Acquit stops masking the values of a --set that the scenarios show to be settings. Only
// a value that owes its mask to a name such as `token` or `key` can be acquitted. It is, if
// isKnown reports it, or if the var is typed and the value looks like an amount or a few words.
func Acquit(name string, typed bool, isKnown func(value string) bool) {
	lower(acquitted, func(c credential) bool {
		if c.name != name || !c.doubtful {
			return false
		}
		return isKnown(c.value) || typed && looksLikeSetting(c.value)
	})
}

// Spare keeps masks out of a text that a scenario itself gives, such as a value of an axis or a number.
// It does so by narrowing each credential that the text holds by chance to [underItsName]. That affects
// all later output, not only this text.
//
// A credential stays masked everywhere if onPurpose reports it, or if it looks like neither a setting nor a name.
// Spare does nothing if the text itself marks a credential, as `--password test` does.
func Spare(text string, onPurpose func(name, value string) bool) {
	if Hide(text) == text || setFinder.inText(text) != nil {
		return
	}
	lower(underItsName, func(c credential) bool {
		mayBeChance := !onPurpose(c.name, c.value) && looksLikeLabel(c.value)
		return mayBeChance && newTable([]credential{c}).hide(text) != text
	})
}

// Knows reports whether any credential is known under a name.
func Knows(name string) bool {
	return slices.ContainsFunc(knownCredentials(), func(c credential) bool { return c.name == name })
}

// KnowsValue reports whether a text has been noted as a credential, under any name.
func KnowsValue(value string) bool {
	return slices.ContainsFunc(knownCredentials(), func(c credential) bool { return c.value == value })
}

// Count gives the number of known credentials.
func Count() int { return len(knownCredentials()) }
