package secret

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// finder looks for credentials, with one rule for a named value and one for the names within a text.
type finder struct{ whole, within rule }

var (
	inVariables = finder{whole: isCredentialVariable, within: isCredentialVariable}
	inGiven     = finder{whole: isGivenCredential, within: isGivenCredential}
	inStored    = finder{whole: isEvidentCredential, within: isEvidentCredential}
	inWritten   = finder{whole: isEvidentCredential, within: isCredentialInCode}
	inAxes      = finder{whole: isCredentialInAxis, within: isCredentialInCode}
)

var (
	// userInfo matches a URL's scheme, and its user and password, in which special characters may be unescaped.
	userInfo = regexp.MustCompile(`(\w*)://(` +
		// If the user and the password have no slash or space, they are all the text before the host.
		`[^/\s]*|` +
		// A password may have spaces, unless it starts as a port does.
		`[^:/@\s]*:(?:\d*[^\d/,\s@]|/)(?:[^@\n:]|:[^/@])*|` +
		// Any other password has either no comma or no "://", so that it does not reach into the next URL of a list.
		`[^:/@\s]*:[^@\s,]*|` +
		`[^:/@\s]*:(?:[^@\s:]|:+/?[^/@\s:])*:*/?` +
		`)@`)
	// restOfPassword matches the text from an "@" to a later "@", unless it starts with a dotted name or has a port.
	// Its first group is that text. Its second is set if the later "@" starts an image's digest, and ends no password.
	restOfPassword = regexp.MustCompile(`^([^\s.:,"']*(?:/[^\s:"']*)?)@(sha256:)?`)
	// bareUserInfo matches user:password@host without a scheme. Its groups are the password and the host.
	bareUserInfo = regexp.MustCompile(`(?:^|[\s,="'])[\w.-]+:([^\s/,][^\s,]*)@([\w.-]+:?)`)
	// label matches a name that a value follows: in a command, a URL's query, JSON or a list of options.
	label = regexp.MustCompile(`([\w.-]+)(?:=|\\?["']?: *)`)
	// labelled matches the value after a label.
	labelled = regexp.MustCompile(`^(?:"([^"]*)"|'([^']*)'|\\"([^"]*)\\"|([^\s&,;'"{}]+))`)
	// signature matches the part of a signed URL that grants the access.
	signature = regexp.MustCompile(`(?i)[?&;](?:sig|[\w-]*signature)=([^\s&;'"]+)`)
	// authorization matches the credential of an HTTP header.
	authorization = regexp.MustCompile(`(?i)\b(?:bearer|authorization: *\w+) +([^\s'"]{8,})`)
	// loginFlag matches a flag that takes user:password, as curl's -u does.
	loginFlag = regexp.MustCompile(`^(-[uU]|--(proxy-)?user|--auth)$`)
)

// inValue gives the credentials in a named value: the whole of it, or some parts.
func (f finder) inValue(name, value string) []string {
	if f.whole(name, value) {
		return withoutMasks([]string{value})
	}
	return f.inText(value)
}

// inText gives the credentials that the text itself marks, by a URL, a label, a header or a flag.
func (f finder) inText(text string) []string {
	if !mayMarkCredential(text) {
		return nil
	}
	found := findInURLs(text)
	found = append(found, f.afterLabels(text)...)
	for _, match := range authorization.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	found = append(found, f.afterFlags(strings.Fields(text))...)
	return withoutMasks(found)
}

// marks are the parts, in lower case, of which every text that marks a credential has one.
var marks = []string{"@", "token", "key", "secret", "pass", "credential", "sig", "bearer", "auth", "-u"}

// mayMarkCredential spares nearly all the texts of a large scenario the search by patterns.
func mayMarkCredential(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(lower, mark) })
}

// findInURLs gives the passwords, tokens and signatures of the URLs in a text.
func findInURLs(text string) []string {
	var found []string
	for _, match := range userInfo.FindAllStringSubmatchIndex(text, -1) {
		scheme := text[match[2]:match[3]]
		info := text[match[4]:match[5]]
		// In s://user:ab@cd/ef@host, the password may be "ab" or "ab@cd/ef". Both are masked.
		rest := restOfPassword.FindStringSubmatch(text[match[1]:])
		hasPassword := strings.Contains(info, ":")
		if hasPassword && rest != nil && rest[2] == "" {
			found = append(found, findInUserInfo(scheme, info+"@"+rest[1])...)
		}
		found = append(found, findInUserInfo(scheme, info)...)
	}
	for _, match := range bareUserInfo.FindAllStringSubmatch(text, -1) {
		isImageDigest := match[2] == "sha256:"
		if !isImageDigest {
			found = append(found, match[1])
		}
	}
	for _, match := range signature.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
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

// afterLabels gives the credentials that a text has as NAME=value, NAME:value or "NAME": "value".
func (f finder) afterLabels(text string) []string {
	var found []string
	// judged is the end of the last value that was judged. Labels within that value are passed over.
	judged := 0
	for _, match := range label.FindAllStringSubmatchIndex(text, -1) {
		name, start := text[match[2]:match[3]], match[1]
		isHost := strings.HasSuffix(text[:match[0]], "//") || strings.HasSuffix(text[:match[0]], "@")
		if start < judged || isHost || meaningOf(name) == unrelated {
			continue
		}
		spellings := labelled.FindStringSubmatch(text[start:])
		if spellings == nil {
			continue
		}
		value := strings.Join(spellings[1:], "") // Only one group has matched.
		if f.within(name, value) {
			found = append(found, value)
		}
		judged = start + len(spellings[0])
	}
	return found
}

// inCommand gives the credentials among the words of a command.
func (f finder) inCommand(words []string) []string {
	var found []string
	for _, word := range words {
		// The shell has taken the quotes off, so the value is all the rest of the word.
		name, value, _ := strings.Cut(word, "=")
		if !strings.Contains(name, " ") && f.within(name, value) {
			found = append(found, value)
		} else {
			found = append(found, f.inText(word)...)
		}
	}
	found = append(found, f.afterFlags(words)...)
	return slices.Compact(withoutMasks(found))
}

// afterFlags gives the credentials that follow a flag such as --token, sshpass's -p or curl's -u.
func (f finder) afterFlags(words []string) []string {
	var found []string
	for i, word := range words {
		if flag, value, joined := strings.Cut(word, "="); joined && strings.HasPrefix(flag, "-") {
			found = append(found, findInLogin(flag, value))
		}
		if i == 0 {
			continue
		}
		before := words[i-1]
		unquoted := strings.Trim(word, `"'`)
		followsFlag := strings.HasPrefix(before, "-") && !strings.Contains(before, "=")
		switch {
		case path.Base(before) == "sshpass" && strings.HasPrefix(word, "-p"):
			found = append(found, strings.TrimPrefix(word, "-p"))
		case i > 1 && path.Base(words[i-2]) == "sshpass" && before == "-p":
			found = append(found, word)
		case followsFlag && !strings.HasPrefix(word, "-") && f.within(before, unquoted):
			found = append(found, unquoted)
		case followsFlag:
			found = append(found, findInLogin(before, unquoted))
		}
	}
	return found
}

// findInLogin gives the password of a flag that takes user:password, or "".
func findInLogin(flag, value string) string {
	user, password, _ := strings.Cut(value, ":")
	// A container takes user:group under the same flags.
	isGroup := password == user || amountValue.MatchString(value)
	if isGroup || !loginFlag.MatchString(flag) {
		return ""
	}
	return password
}

// withoutMasks drops the texts that are empty or have been masked already.
func withoutMasks(found []string) []string {
	return slices.DeleteFunc(found, func(text string) bool { return text == "" || Masked(text) != nil })
}
