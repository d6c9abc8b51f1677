package yamltree

import "strings"

// QuotesHint says when YAML cuts an expression short.
const QuotesHint = `an expression needs quotes around it if it holds ": " or " #", or any of , [ ] { } inside {…} or […]`

// Piece is a run of literal text, or the inside of a $(…).
type Piece struct {
	Text         string
	IsExpression bool
	// Start is the offset of an expression's Text, in bytes.
	Start int
}

// Split cuts text at its expressions, and reports whether each of them is closed.
func Split(text string) (pieces []Piece, closed bool) {
	for at := 0; at < len(text); {
		literal, rest, found := strings.Cut(text[at:], "$(")
		at += len(literal) + len("$(")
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
		pieces = append(pieces, Piece{Text: rest[:end], IsExpression: true, Start: at})
		at += end + 1
	}
	return pieces, true
}

// closingBracket finds the ")" that ends an expression, outside its strings, or gives -1.
func closingBracket(text string) int {
	depth, quote := 0, byte(0)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\' && quote != '`':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return -1
}
