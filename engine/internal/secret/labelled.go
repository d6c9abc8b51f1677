package secret

import (
	"strings"
)

// This file masks the credentials whose reach is [underItsName], by the text that comes before them.

// longestLabel is the number of bytes before a credential that are searched for its label.
const longestLabel = 200

// labelSeparator matches the text between a name and its value in a command, in JSON or in a YAML list.
const labelSeparator = `(?:[\s=:,'"\\]|\s-\s)`

var (
	// labelAtEnd matches a name and its separator. Its group is the name.
	labelAtEnd = pattern(`([\w.-]+)` + labelSeparator + `+$`)
	// sshpassAtEnd matches `sshpass -p`, and loginAtEnd matches `-u user:`.
	sshpassAtEnd = pattern(`\bsshpass` + labelSeparator + `+-p` + labelSeparator + `*$`)
	loginAtEnd   = pattern(loginFlags + labelSeparator + `+[^\s:]*:['"]?$`)
	// openMask matches the start of a mask, whose name must not be taken for a label.
	openMask      = pattern(`\(masked:[^()\s]*$`)
	continuesWord = pattern(`^[.-]?\w`)
)

// hideAfterLabels masks the credential wherever it is a whole word after a label.
func (c credential) hideAfterLabels(text string) string {
	if !strings.Contains(text, c.value) {
		return text
	}
	pieces := strings.Split(text, c.value)
	var hidden strings.Builder
	hidden.WriteString(pieces[0])
	for _, after := range pieces[1:] {
		if c.isLabelledBy(hidden.String()) && !continuesWord().MatchString(after) {
			hidden.WriteString(c.mask)
		} else {
			hidden.WriteString(c.value)
		}
		hidden.WriteString(after)
	}
	return hidden.String()
}

// isLabelledBy reports whether the end of a text marks the next word as this credential.
func (c credential) isLabelledBy(before string) bool {
	before = before[max(len(before)-longestLabel, 0):]
	if openMask().MatchString(before) {
		return false
	}
	if sshpassAtEnd().MatchString(before) || loginAtEnd().MatchString(before) {
		return true
	}
	match := labelAtEnd().FindStringSubmatch(before)
	if match == nil {
		return false
	}
	name := match[1]
	said := meaningOf(name)
	isFlag := strings.HasPrefix(name, "-")
	return name == c.name || said == certain || said == ambiguous && isFlag
}
