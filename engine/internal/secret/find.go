package secret

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// userInfo matches a URL's scheme, user and password. A password may have a slash that was not escaped.
	userInfo = regexp.MustCompile(`(\w*)://([^/\s]*|[^:/@\s]*:[^@\s,]*)@`)
	// assignment matches NAME=value within a command or the query of a URL.
	assignment = regexp.MustCompile(`([\w.-]+)=("[^"]*"|'[^']*'|[^\s&,;'"]+)`)
	// authorization matches the credential of an HTTP header.
	authorization = regexp.MustCompile(`(?i)\b(?:bearer|authorization: *\w+) +([^\s'"]{8,})`)
)

// find gives the credentials in a named value: the whole of it, or some parts.
func find(name, value string) []string {
	if isCredential(name, value) {
		return withoutMasks([]string{value})
	}
	return findInText(value)
}

// findInText gives the credentials that the text itself marks, by a URL, an assignment, a header or a flag.
func findInText(text string) []string {
	var found []string
	for _, match := range userInfo.FindAllStringSubmatch(text, -1) {
		found = append(found, findInUserInfo(match[1], match[2])...)
	}
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		found = append(found, find(match[1], strings.Trim(match[2], `"'`))...)
	}
	for _, match := range authorization.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	found = append(found, findAfterFlags(strings.Fields(text))...)
	return withoutMasks(found)
}

// findInUserInfo gives the credentials in the "user:password" of a URL.
func findInUserInfo(scheme, info string) []string {
	// Some services take a token as the user's name, with a fixed password or none.
	const shortestToken = 16
	user, password, _ := strings.Cut(info, ":")
	isLong := len(user) >= shortestToken
	standsAlone := password == "" && scheme != "ssh" && len(user) >= shortestMasked
	if isLong || standsAlone {
		return []string{user, password}
	}
	return []string{password}
}

// findInCommand gives the credentials among the words of a command.
func findInCommand(words []string) []string {
	var found []string
	for _, word := range words {
		// The shell has taken the quotes off, so the value is all the rest of the word.
		name, value, _ := strings.Cut(word, "=")
		if !strings.Contains(name, " ") && isCredential(name, value) {
			found = append(found, value)
		} else {
			found = append(found, findInText(word)...)
		}
	}
	return withoutMasks(append(found, findAfterFlags(words)...))
}

// findAfterFlags gives the words that follow a flag such as --token, or sshpass's -p.
func findAfterFlags(words []string) []string {
	var found []string
	for i := 1; i < len(words); i++ {
		before, word := words[i-1], words[i]
		followsFlag := strings.HasPrefix(before, "-") && !strings.Contains(before, "=")
		switch {
		case path.Base(before) == "sshpass" && strings.HasPrefix(word, "-p"):
			found = append(found, strings.TrimPrefix(word, "-p"))
		case i > 1 && path.Base(words[i-2]) == "sshpass" && before == "-p":
			found = append(found, word)
		case followsFlag && !strings.HasPrefix(word, "-") && isCredential(before, word):
			found = append(found, strings.Trim(word, `"'`))
		}
	}
	return found
}

// withoutMasks drops the texts that are empty or have been masked already.
func withoutMasks(found []string) []string {
	return slices.DeleteFunc(found, func(text string) bool { return text == "" || Masked(text) != nil })
}

var (
	camelCase = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	nameWord  = regexp.MustCompile(`[A-Z]+`)
	// secretWord matches a word that always means a credential.
	secretWord = regexp.MustCompile(`SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL`)
	// ambiguousWord matches a word that a KV cache or a network uses too.
	ambiguousWord = regexp.MustCompile(`TOKEN|KEY`)
	// ordinaryWord matches an ambiguous word that never means a credential, such as InfiniBand's partition key.
	ordinaryWord = regexp.MustCompile(`^([LMPQR]KEYS?|KEY(WORD|BOARD|MAP)S?|TOKENI[SZ].*)$`)
	// propertyWord matches the last word of a name that only says something about a key or a token.
	propertyWord = regexp.MustCompile(`^(COUNT|SIZE|BYTES|LEN|LENGTH|DIM|SHAPE|STRIDE|OFFSET|D?TYPE|LAYOUT|FORMAT|` +
		`ORDER|MODE|MEMORY|FILL|FILE|PATH|DIR|TIMEOUT|THRESH|ENABLE|CHECKING|ALIAS|ALGORITHMS|STDIN)$`)

	// switchValue matches a value that only turns something on or off.
	switchValue = regexp.MustCompile(`(?i)^\s*(|[01yn]|yes|no|on|off|true|false|auto|none|null)\s*$`)
	// amountValue matches a number or a size, and a list or a range of them.
	amountValue = regexp.MustCompile(`(?i)^([\s\[\]{},:]|from|to|step|factor|-?(0x[0-9a-f]+|[\d_.]+ ?([kmgt]i?)?b?))+$`)
	// longNumber matches a run of digits that is long enough for a credential.
	longNumber = regexp.MustCompile(`(?i)[0-9a-f]{6}`)
)

// isCredential reports whether a name says that its whole value is a credential.
func isCredential(name, value string) bool {
	words := wordsOf(name)
	if len(words) == 0 || propertyWord.MatchString(words[len(words)-1]) || switchValue.MatchString(value) {
		return false
	}
	if slices.ContainsFunc(words, secretWord.MatchString) {
		return true
	}

	// With "key" or "token" in the name, the value decides.
	words = slices.DeleteFunc(words, ordinaryWord.MatchString)
	if !slices.ContainsFunc(words, ambiguousWord.MatchString) || len(value) < shortestMasked {
		return false
	}
	if !amountValue.MatchString(value) {
		return true
	}
	// Under a plural name, a number is a count. Otherwise a long number is a credential.
	isCount := slices.Contains(words, "KEYS") || slices.Contains(words, "TOKENS")
	return !isCount && longNumber.MatchString(value)
}

// wordsOf splits a name such as accessKeyId or HF_TOKEN into words in upper case.
func wordsOf(name string) []string {
	spaced := camelCase.ReplaceAllString(name, "$1 $2")
	return nameWord.FindAllString(strings.ToUpper(spaced), -1)
}
