package secret

import (
	"strings"
)

// This file masks a short or plain credential, whose reach is [underItsName], where it follows a label.
// Here a label is any text that marks the next word as a credential: see [credential.isLabelledBy].

// longestLabel is the number of bytes before a credential that are searched for its label.
const longestLabel = 200

// labelSeparator matches the text between a name and its value in a command, in JSON or in a YAML list.
const labelSeparator = `(?:[\s=:,'"\\]|\s-\s)`

var (
	// labelAtEnd matches a name and its separator. Its group is the name.
	labelAtEnd = pattern(`([\w.-]+)` + labelSeparator + `+$`)
	// sshpassAtEnd matches `sshpass -p`, and loginAtEnd matches `-u user:`.
	sshpassAtEnd = pattern(`\bsshpass` + labelSeparator + `+-p` + labelSeparator + `*$`)
	loginAtEnd   = pattern(loginFlagSyntax + labelSeparator + `+[^\s:]*:['"]?$`)
	// openMask matches a text that ends within a mask. In (masked:password:2), "password:" is no label for the 2.
	openMask = pattern(`\(masked:[^()\s]*$`)
	// continuesWord matches a text that makes the word before it longer, as "ing" and "-2" do after "test".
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

// isLabelledBy reports whether a text ends with a label for this credential. The labels are the credential's own name,
// a [certain] name such as `password`, an [ambiguous] flag such as --token, `sshpass -p` and `-u user:`.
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
