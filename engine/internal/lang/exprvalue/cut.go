package exprvalue

import "fmt"

// Cut stands in a result for a text that was too long to keep. It holds the field's name, and reading it is an error.
type Cut string

func (c Cut) Error() string {
	return fmt.Sprintf("%s was too long to keep whole, so it cannot be read: "+
		"read tail for its end, or have a program search all of it", string(c))
}
