package results

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
)

// Encode writes the run as JSON, with each case on a line of its own. It never holds the text of more than one case.
func (r *Run) Encode(w io.Writer) error {
	withoutCases := *r
	withoutCases.Cases = []Case{}
	head, err := json.MarshalIndent(withoutCases, "", "  ")
	if err != nil {
		return err
	}
	// Cases is the last field, so cutting the end off leaves its list open.
	buffer := bytes.NewBuffer(bytes.TrimSuffix(head, []byte("]\n}")))
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	for i, c := range r.Cases {
		if i > 0 {
			buffer.WriteByte(',')
		}
		buffer.WriteString("\n    ")
		c.Metrics = c.FiniteMetrics()
		if err := encoder.Encode(&c); err != nil {
			return err
		}
		// The encoder ends each value with a newline, which would come before the comma.
		buffer.Truncate(buffer.Len() - len("\n"))
		if err := drain(buffer, w); err != nil {
			return err
		}
	}
	buffer.WriteString("\n  ]\n}\n")
	return drain(buffer, w)
}

// drain moves the buffer's text to w. It escapes ##[, which would be a command if w led to the log of GitHub Actions.
func drain(buffer *bytes.Buffer, w io.Writer) error {
	_, err := w.Write(bytes.ReplaceAll(buffer.Bytes(), []byte("##["), []byte(`##\u005b`)))
	buffer.Reset()
	return err
}

var startOfResults = regexp.MustCompile(`^\{\s*"version": ?\d+,\s*"seed":`)

// Starts reports whether a text starts as the output of [Run.Encode] does.
func Starts(text string) bool {
	return startOfResults.MatchString(text)
}
