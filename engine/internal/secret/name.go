package secret

import (
	"slices"
	"strings"
)

// This file judges a value by its name. In this field "token" and "key" are everyday
// words, so the value has a say too, and so has the place where it comes from.

// meaning is the kind of value that a name suggests.
type meaning int

const (
	// unrelated names have no word for a credential, or name a property, as key_dtype does.
	unrelated meaning = iota
	// mentioning names have "token" or "key" in them, but name something else: token_budget, max_tokens, eos_token.
	mentioning
	// ambiguous names end with "token" or "key".
	ambiguous
	// certain names always mean a credential: password, api_key.
	certain
)

var (
	camelCase = pattern(`(\p{Ll})(\p{Lu})`)
	nameWord  = pattern(`[A-Z]+`)

	// The patterns below match a name's words, joined by spaces.

	certainName = pattern(`SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|` +
		`\b(API|ACCESS|ACCOUNT|O?AUTH|BEARER|PRIVATE|REFRESH|SESSION|HF|GITHUB|GITLAB) ?(TOKEN|KEY)`)
	mentioningName = pattern(`TOKEN|KEY`)
	ambiguousName  = pattern(`(TOKEN|KEY)$`)
	// everydayName matches a token of a model, or a key of a table.
	everydayName = pattern(
		`\b(EOS|BOS|PAD|START|END|STOP|FIRST|LAST|NEXT|PER|MAX|MIN|NUM|SORT|CACHE) (TOKEN|KEY)$`)
	pluralName = pattern(`\b(TOKEN|KEY)S\b`)
	// ordinaryWord matches a word that never means a credential, such as InfiniBand's partition key.
	ordinaryWord = pattern(`^([LMPQR]KEYS?|KEY(WORD|BOARD|MAP)S?|TOKENI[SZ].*)$`)
	// propertyName matches a name that only says something about a credential.
	propertyName = pattern(`\b(COUNT|SIZE|BYTES|LEN|LENGTH|DIM|SHAPE|STRIDE|OFFSET|D?TYPE|LAYOUT|FORMAT|` +
		`ORDER|MODE|MEMORY|FILL|FILE|PATH|DIR|TIMEOUT|THRESH|ENABLE|CHECKING|ALIAS|ALGORITHMS|STDIN|HELPER)$`)
	// rarelyCredential matches a name such as --no-password or --secret-name. Unlike a [propertyName],
	// it still marks a credential if its value does not look like a setting.
	rarelyCredential = pattern(`^(NO|USE|ASK|PROMPT|ADD|SKIP|WITH|WITHOUT|ENABLE|DISABLE) | (NAME|TTL)$`)
)

// wordsOf spells a name such as accessKeyId or HF_TOKEN as words in upper case, joined by spaces.
func wordsOf(name string) string {
	spaced := camelCase().ReplaceAllString(name, "$1 $2")
	words := nameWord().FindAllString(strings.ToUpper(spaced), -1)
	return strings.Join(slices.DeleteFunc(words, ordinaryWord().MatchString), " ")
}

// stems are substrings. Every name for a credential has at least one.
var stems = []string{"TOKEN", "KEY", "SECRET", "PASS", "CREDENTIAL"}

func meaningOf(name string) meaning {
	// Nearly all names leave here, which keeps the search of a large scenario quick.
	upper := strings.ToUpper(name)
	if !slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(upper, stem) }) {
		return unrelated
	}
	words := wordsOf(name)
	switch {
	case propertyName().MatchString(words):
		return unrelated
	case certainName().MatchString(words):
		return certain
	case ambiguousName().MatchString(words) && !everydayName().MatchString(words):
		return ambiguous
	case mentioningName().MatchString(words):
		return mentioning
	}
	return unrelated
}

var (
	// switchValue matches a value that only turns something on or off.
	switchValue = pattern(`(?i)^\s*(|[01yn]|yes|no|on|off|true|false|auto|none|null)\s*$`)
	// amountValue matches a number or a size, and a list or a range of them.
	amountValue = pattern(`(?i)^([\s\[\]{},:]|from|to|step|factor|-?(0x[0-9a-f]+|[\d_.]+ ?([kmgt]i?)?b?))+$`)
	// longNumber matches a run of digits that is long enough for a credential, and hugeNumber too long for a count.
	longNumber = pattern(`(?i)[0-9a-f]{6}`)
	hugeNumber = pattern(`(?i)[0-9a-f]{12}`)
	// everydayWord matches one word of a setting such as fp8_e4m3, NHD, llama-3-8b or <|endoftext|>.
	everydayWord = pattern(`^([A-Z]?[a-z]{1,12}\d{0,2}|[A-Za-z0-9]{1,4}|\d{1,11})$`)
	valueWord    = pattern(`[A-Za-z0-9]+`)
)

// looksLikeSetting reports whether a value is an amount or a few everyday words, as no generated credential is.
func looksLikeSetting(value string) bool {
	const mostWords = 4
	if amountValue().MatchString(value) {
		return !hugeNumber().MatchString(value)
	}
	words := valueWord().FindAllString(value, mostWords+1)
	isUnusual := func(word string) bool { return !everydayWord().MatchString(word) }
	return len(words) <= mostWords && !slices.ContainsFunc(words, isUnusual)
}

// rule reports whether the whole of a named value is a credential.
type rule func(name, value string) bool

// isCredentialVariable is the rule for the environment and for commands, of which no scenario says anything.
// Every name with "token" or "key" counts, unless the value is a count.
func isCredentialVariable(name, value string) bool {
	if isGivenCredential(name, value) {
		return true
	}
	if meaningOf(name) != mentioning || len(value) < shortestMasked || switchValue().MatchString(value) {
		return false
	}
	if !amountValue().MatchString(value) {
		return true
	}
	return !pluralName().MatchString(wordsOf(name)) && longNumber().MatchString(value)
}

// isGivenCredential is the rule for --set, and for a variable that a scenario gives to a program.
func isGivenCredential(name, value string) bool {
	if meaningOf(name) == ambiguous {
		return len(value) >= shortestMasked && !switchValue().MatchString(value)
	}
	return isEvidentCredential(name, value)
}

// isEvidentCredential is the rule for a var in a file, where a name with "token" or "key" mostly holds a setting.
func isEvidentCredential(name, value string) bool {
	said := meaningOf(name)
	switch {
	case said == unrelated || switchValue().MatchString(value):
		return false
	case said == certain:
		return true
	case len(value) < shortestMasked:
		return false
	}
	// A model's token is a number or one word, so a phrase under that name is a credential.
	isPhrase := strings.ContainsAny(value, "-. ") && !amountValue().MatchString(value)
	if said == ambiguous && isPhrase && strings.HasSuffix(wordsOf(name), "TOKEN") {
		return true
	}
	return !looksLikeSetting(value)
}

// joinedWords matches a name in camel case, such as LayerWise2D.
var joinedWords = pattern(`^[A-Z]?[a-z]{2,12}([A-Z][a-z]{2,12}){1,3}(\d{1,2}[A-Z]?)?$`)

// looksLikeLabel reports whether a value is a setting or a name, as the values of an axis mostly are.
func looksLikeLabel(value string) bool {
	return looksLikeSetting(value) || joinedWords().MatchString(value)
}

// wordInName matches a word in one letter case, such as CONTIGUOUS or sha256, or a small number.
const wordInName = `([A-Z]?[a-z]{1,15}\d{0,3}|[A-Z]{1,15}\d{0,3}|\d{1,4})`

// spelledName matches up to 10 words, as in CONTIGUOUS, [UNUSED] and model.layers.0.self_attn.k_proj.
var spelledName = pattern(`^[\[<|]*` + wordInName + `([_./ ]` + wordInName + `){0,9}[\]>|]*$`)

// looksLikeName reports whether a value of an axis is only a name. No value of an axis such as `password` is.
func looksLikeName(axis, value string) bool {
	said := meaningOf(axis)
	if said == certain {
		return false
	}
	// An axis such as `token` or `ci_token` may well hold a credential that somebody has made up of words.
	namesToken := said == ambiguous && strings.HasSuffix(wordsOf(axis), "TOKEN")
	return joinedWords().MatchString(value) || !namesToken && spelledName().MatchString(value)
}

// isCredentialInAxis is the rule for a value of an axis. It is [isEvidentCredential], but lets names through.
func isCredentialInAxis(name, value string) bool {
	return isEvidentCredential(name, value) && !looksLikeName(name, value)
}

// placeholder matches the made-up keys that commands give to a server that wants a key but does not check it.
var placeholder = pattern(`(?i)^(empty|dummy)$`)

// isCredentialInCommand is the rule for a value within a scenario's text, as in `--password letmein`.
func isCredentialInCommand(name, value string) bool {
	if !isEvidentCredential(name, value) || placeholder().MatchString(value) {
		return false
	}
	return !looksLikeSetting(value) || !rarelyCredential().MatchString(wordsOf(name))
}

// codeSign matches the characters that suggest an expression in a program. A real password may have them too.
var codeSign = pattern(`^=|[$()\[\]<>*]`)

// placeholderStart matches the first character of a placeholder for a flag's value, such as <PASSWORD> or $PASSWORD.
var placeholderStart = pattern(`^[$(\[<]`)

// isCredentialInCode is the rule for a value in a program or in prose, where `secret=1234` is no credential.
func isCredentialInCode(name, value string) bool {
	if !isEvidentCredential(name, value) || looksLikeSetting(value) {
		return false
	}
	if strings.HasPrefix(name, "--") {
		return !placeholderStart().MatchString(value)
	}
	return !codeSign().MatchString(value)
}
