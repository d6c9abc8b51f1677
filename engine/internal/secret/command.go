package secret

import (
	"path"
	"slices"
	"strings"
)

// This file finds credentials in a command, which comes as a list of words or as a text.

// loginFlagSyntax is the regular expression for a flag that takes user:password, as curl's -u does.
const loginFlagSyntax = `(?:-[uU]|--(?:proxy-)?user|--auth)`

var (
	// flagName matches a flag without its value.
	flagName = pattern(`^--?\w[\w.-]*$`)
	// scriptFlag matches a flag that gives a shell its script: -c, alone or after other letters.
	scriptFlag = pattern(`^-[a-z]{0,3}c$`)
	// loginFlag matches a whole word that is a flag for user:password.
	loginFlag = pattern(`^` + loginFlagSyntax + `$`)
	// untilOperator matches a word up to its first shell operator that is neither quoted nor escaped.
	// \x60 is the backquote.
	untilOperator = pattern(`^(?:'[^']*'|"[^"]*"|\\.|[^;&|<>)\x60])*`)
	// wordOrLineEnd matches a backslash that continues a line, a line's end, or a word.
	wordOrLineEnd = pattern(`\\\r?\n|\n|\S+`)
)

// inCommand gives the credentials among the words of a command.
func (f finder) inCommand(words []string) []string {
	var found []string
	for i, word := range words {
		if isScript(words, i) {
			found = append(found, f.inScript(word)...)
		} else {
			found = append(found, f.inArgument(word)...)
		}
	}
	found = append(found, f.afterFlags(words)...)
	return distinct(found)
}

// isScript guesses whether a shell will read the word at an index of a command.
// It says yes for the word after a flag such as -c, whatever the program, and for every argument of ssh.
func isScript(words []string, index int) bool {
	if index == 0 {
		return false
	}
	return scriptFlag().MatchString(words[index-1]) || path.Base(words[0]) == "ssh"
}

// inArgument gives the credentials in one word of a command.
func (f finder) inArgument(word string) []string {
	name, value, _ := strings.Cut(word, "=")
	if strings.Contains(name, " ") || !f.embeddedRule(name, value) {
		return f.inText(word)
	}
	// No shell splits this word, so the value is everything after the "=". But a program such as `watch`
	// may hand `PASSWORD=value command` to a shell, so the part before the first space is a credential too.
	beforeSpace, _, _ := strings.Cut(value, " ")
	if strings.HasPrefix(name, "-") || len(beforeSpace) < shortestMasked {
		return []string{value}
	}
	return []string{value, beforeSpace}
}

// inScript is [finder.inText] for a text that a shell will read.
func (f finder) inScript(text string) []string {
	f.isScript = true
	return f.inText(text)
}

// wordsIn splits a text into words for [finder.afterFlags], with an empty word wherever a command ends.
// A quoted value of a flag is given whole, and then split too, since it may be a command itself.
func (f finder) wordsIn(text string) []string {
	var words []string
	for _, at := range wordOrLineEnd().FindAllStringIndex(text, -1) {
		word := text[at[0]:at[1]]
		if word == "\n" {
			words = append(words, "")
			continue
		}
		isContinuation := strings.HasSuffix(word, "\n")
		if isContinuation {
			continue
		}
		if len(words) > 0 && flagName().MatchString(words[len(words)-1]) {
			if value, length := quotedAtStart(text[at[0]:]); length > 0 {
				words = append(words, value)
			}
		}
		beforeOperator := f.cutOperator(word)
		words = append(words, trimQuotes(beforeOperator))
		if beforeOperator != word {
			words = append(words, "")
		}
	}
	return words
}

// cutOperator removes a shell's operator from a word. In a script it cuts at the first operator that is neither
// quoted nor escaped, as in `value>file`. Elsewhere the character may be a part of a password,
// so it only trims ";", "&", "|", ")" and backquotes from the end.
func (f finder) cutOperator(word string) string {
	// Any word with a "(" is kept whole, since the parentheses may belong to an expression or a mask.
	if strings.Contains(word, "(") {
		return word
	}
	if f.isScript {
		return untilOperator().FindString(word)
	}
	return strings.TrimRight(word, ";&|)`")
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
		followsFlag := flagName().MatchString(before)
		switch {
		case path.Base(before) == "sshpass" && strings.HasPrefix(word, "-p"):
			found = append(found, trimQuotes(strings.TrimPrefix(word, "-p")))
		case i > 1 && path.Base(words[i-2]) == "sshpass" && before == "-p":
			found = append(found, word)
		case followsFlag && !strings.HasPrefix(word, "-") && f.embeddedRule(before, word):
			found = append(found, word)
		case followsFlag:
			found = append(found, findInLogin(before, word))
		}
	}
	return found
}

// findInLogin gives the password in the value of a flag that takes user:password, or "".
func findInLogin(flag, value string) string {
	user, password, _ := strings.Cut(value, ":")
	// `docker run -u` takes user:group, as in root:root or 1000:1001.
	isGroup := password == user || amountValue().MatchString(value)
	// `date -u` is followed by a format, as in +%H:%M.
	isFormat := strings.HasPrefix(user, "+%")
	if isGroup || isFormat || !loginFlag().MatchString(flag) {
		return ""
	}
	return trimQuotes(password)
}

func trimQuotes(word string) string { return strings.Trim(word, `"'`) }

// distinct gives each text once, and drops the texts that are empty or have been masked already.
func distinct(found []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(found, func(text string) bool {
		isRepeated := seen[text]
		seen[text] = true
		return isRepeated || text == "" || Masked(text) != nil
	})
}
