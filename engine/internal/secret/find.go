package secret

import (
	"slices"
	"strings"
)

// finder looks for credentials, with a rule for each way in which a value may come with a name.
type finder struct {
	// wholeRule judges all of a named value, such as a var's.
	wholeRule rule
	// embeddedRule judges a named value inside a text or a command, as in `--password value` or `password=value`.
	embeddedRule rule
	// codeRule replaces embeddedRule where the text may be code or prose, as in `token=next(s)` or `password: wrong`.
	codeRule rule
	// isScript says that a shell will read the text.
	isScript bool
}

// finderWith gives a finder that has one rule for all values.
func finderWith(only rule) finder {
	return finder{wholeRule: only, embeddedRule: only, codeRule: only}
}

// finderForFile gives a finder for the text of a scenario's file.
func finderForFile(whole rule) finder {
	return finder{wholeRule: whole, embeddedRule: isCredentialInCommand, codeRule: isCredentialInCode}
}

var (
	// environmentFinder searches the runner's environment, recorded variables and --launch.
	environmentFinder = finderWith(isCredentialVariable)
	// setFinder searches the values of --set.
	setFinder = finderWith(isGivenCredential)
	// evidentFinder finds the credentials of a --set that no scenario can show to be settings.
	evidentFinder = finderWith(isEvidentCredential)
	// proseFinder searches descriptions, reasons, comments and the source of programs.
	proseFinder = finderWith(isCredentialInCode)
	// fileFinder searches a scenario's vars, its commands and its other texts.
	fileFinder = finderForFile(isEvidentCredential)
	// axisFinder searches the values of an axis.
	axisFinder = finderForFile(isCredentialInAxis)
	// stepEnvFinder searches the variables that a scenario sets in an `env`.
	stepEnvFinder = finderForFile(isGivenCredential)
)

var (
	// userInfo matches a URL's scheme, and its user and password, in which special characters may be unescaped.
	userInfo = pattern(`(\w*)://(` +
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
	restOfPassword = pattern(`^([^\s.:,"']*(?:/[^\s:"']*)?)@(sha256:)?`)
	// bareUserInfo matches user:password@host without a scheme. Its groups are the password and the host.
	bareUserInfo = pattern(`(?:^|[\s,="'])[\w.-]+:([^\s/,][^\s,]*)@([\w.-]+:?)`)
	// label matches a name that a value follows: in a command, a URL's query, JSON or a list of options.
	label = pattern(`([\w.-]+)(?:=|\\?["']?: *)`)
	// quoted matches a value in quotes, which may be escaped. Each group is the value for one kind of quote.
	quoted = pattern(`^(?:"([^"]*)"|'([^']*)'|\\"([^"]*)\\")`)
	// unquoted matches any other value after a label.
	unquoted = pattern(`^(?:\\[&;]|[^\s&,;'"{}])+`)
	// computed matches a value that is a comparison, a call, an index or a shell's variable.
	computed = pattern(`^=|[$(\[]`)
	// signature matches the part of a signed URL that grants the access.
	signature = pattern(`(?i)[?&;](?:sig|[\w-]*signature)=([^\s&;'"]+)`)
	// authorization matches the credential of an HTTP header.
	authorization = pattern(`(?i)\b(?:bearer|authorization: *\w+) +([^\s'"]{8,})`)
)

// inValue gives the credentials in a named value: the whole of it, or some parts.
func (f finder) inValue(name, value string) []string {
	if f.wholeRule(name, value) {
		return distinct([]string{value})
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
	for _, match := range authorization().FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	found = append(found, f.afterFlags(f.wordsIn(text))...)
	return distinct(found)
}

// marks are substrings, in lower case. [finder.inText] searches only a text that has at least one.
var marks = []string{"@", "token", "key", "secret", "pass", "credential", "sig", "bearer", "auth", "-u"}

// mayMarkCredential is a quick test that rules out most texts before the slower regular expressions run.
func mayMarkCredential(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(lower, mark) })
}

// findInURLs gives the passwords, tokens and signatures of the URLs in a text.
func findInURLs(text string) []string {
	var found []string
	for _, match := range userInfo().FindAllStringSubmatchIndex(text, -1) {
		scheme := text[match[2]:match[3]]
		info := text[match[4]:match[5]]
		// In s://user:ab@cd/ef@host, the password may be "ab" or "ab@cd/ef". Both are masked.
		rest := restOfPassword().FindStringSubmatch(text[match[1]:])
		hasPassword := strings.Contains(info, ":")
		if hasPassword && rest != nil && rest[2] == "" {
			found = append(found, findInUserInfo(scheme, info+"@"+rest[1])...)
		}
		found = append(found, findInUserInfo(scheme, info)...)
	}
	for _, match := range bareUserInfo().FindAllStringSubmatch(text, -1) {
		isImageDigest := match[2] == "sha256:"
		if !isImageDigest {
			found = append(found, match[1])
		}
	}
	for _, match := range signature().FindAllStringSubmatch(text, -1) {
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
	for _, match := range label().FindAllStringSubmatchIndex(text, -1) {
		name, start := text[match[2]:match[3]], match[1]
		isHost := strings.HasSuffix(text[:match[0]], "//") || strings.HasSuffix(text[:match[0]], "@")
		if start < judged || isHost || meaningOf(name) == unrelated {
			continue
		}
		value, length := quotedAtStart(text[start:])
		judge := f.embeddedRule
		if length == 0 {
			value = f.cutOperator(unquoted().FindString(text[start:]))
			length = len(value)
			if mayBeCode(text[:match[0]], text[match[0]:start], value) {
				judge = f.codeRule
			}
		}
		if judge(name, value) {
			found = append(found, value)
		}
		judged = start + length
	}
	return found
}

// mayBeCode reports whether a label and its unquoted value may be a piece of a program or of a sentence.
func mayBeCode(before, label, value string) bool {
	// Code has a colon and a space in `case SESSION_KEY: return`, and an argument in `login(user, password=given)`.
	hasColonAndSpace := strings.HasSuffix(label, " ")
	isInList := strings.HasSuffix(before, "(") || strings.HasSuffix(before, ", ")
	isArgument := isInList && label == strings.ToLower(label)
	// Code often passes a variable or a field that has the label's name: `password=password`, `secret=args.secret`.
	name, isAssignment := strings.CutSuffix(label, "=")
	repeatsName := isAssignment && (value == name || strings.HasSuffix(value, "."+name))
	return hasColonAndSpace || isArgument || repeatsName || computed().MatchString(value)
}

// quotedAtStart gives the quoted value with which a text starts, and its length with the quotes, or 0.
func quotedAtStart(text string) (value string, length int) {
	match := quoted().FindStringSubmatch(text)
	if match == nil {
		return "", 0
	}
	return strings.Join(match[1:], ""), len(match[0]) // Only one group has matched.
}
