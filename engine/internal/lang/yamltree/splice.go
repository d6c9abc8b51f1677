package yamltree

import (
	"iter"
	"strings"
)

// QuotesHint says when YAML cuts an expression short.
const QuotesHint = `an expression needs quotes around it if it holds ": " or " #", ` +
	`or any of , [ ] { } inside {…} or […]`

// Piece is a run of literal text, or the inside of a $(…).
type Piece struct {
	Text         string
	IsExpression bool
	// Start is the offset of an expression's Text, in bytes.
	Start int
}

// Split cuts text at its expressions, and reports whether each expression is closed.
func Split(text string) (pieces []Piece, closed bool) {
	for offset := 0; offset < len(text); {
		literal, rest, found := strings.Cut(text[offset:], "$(")
		offset += len(literal) + len("$(")

		// $$( stands for a literal $(.
		if found && strings.HasSuffix(literal, "$") {
			pieces = append(pieces, Piece{Text: literal + "("})
			continue
		}
		if literal != "" {
			pieces = append(pieces, Piece{Text: literal})
		}
		if !found {
			break
		}

		end := closingBracket(rest)
		if end < 0 {
			return nil, false
		}
		pieces = append(pieces, Piece{Text: rest[:end], IsExpression: true, Start: offset})
		offset += end + len(")")
	}
	return pieces, true
}

// closingBracket gives the offset of the ")" that ends an expression, or -1.
func closingBracket(text string) int {
	depth := 0
	for offset := range OutsideStrings(text) {
		switch text[offset] {
		case '(':
			depth++
		case ')':
			if depth == 0 {
				return offset
			}
			depth--
		}
	}
	return -1
}

// OutsideStrings iterates over the offsets of the bytes of an expression that belong to no string literal.
func OutsideStrings(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for offset := 0; offset < len(text); offset++ {
			if c := text[offset]; c == '"' || c == '\'' || c == '`' {
				offset = closingQuote(text, offset)
				continue
			}
			if !yield(offset) {
				return
			}
		}
	}
}

// closingQuote gives the offset of the quote that ends the string literal at opening, or else the text's length.
func closingQuote(text string, opening int) int {
	quote := text[opening]
	hasEscapes := quote != '`'
	for offset := opening + 1; offset < len(text); offset++ {
		if text[offset] == quote {
			return offset
		}
		if hasEscapes && text[offset] == '\\' {
			offset++
		}
	}
	return len(text)
}
