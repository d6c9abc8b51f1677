package results

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"scenariorunner/engine/internal/secret"
)

// Encode writes the run as JSON, a case at a time and a case to a line.
func (r *Run) Encode(w io.Writer) error {
	head := *r
	head.Cases = []Case{}
	text, err := json.MarshalIndent(head, "", "  ")
	if err != nil {
		return err
	}
	// Cases is the last field, so its list is left open by cutting the end off.
	buffer := bytes.NewBuffer(bytes.TrimSuffix(text, []byte("]\n}")))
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
		buffer.Truncate(buffer.Len() - len("\n"))
		if err := drain(buffer, w); err != nil {
			return err
		}
	}
	buffer.WriteString("\n  ]\n}\n")
	return drain(buffer, w)
}

// Starts reports whether a text starts as [Run.Encode] starts it.
func Starts(text string) bool { return start.MatchString(text) }

var start = regexp.MustCompile(`^\{\s*"version": ?\d+,\s*"seed":`)

// drain spells ##[ in another way, as it would be a command if w led to the log of GitHub Actions.
func drain(buffer *bytes.Buffer, w io.Writer) error {
	_, err := w.Write(bytes.ReplaceAll(buffer.Bytes(), []byte("##["), []byte(`##\u005b`)))
	buffer.Reset()
	return err
}

// ErrEmpty is the error of the empty file that a run leaves where it cannot write its results.
var ErrEmpty = errors.New("the file is empty: its run could not write the results")

var (
	errForeign   = errors.New("not a results file: give one that --json wrote")
	errWrongType = errors.New("holds an unexpected")
)

// Read opens the results that --json wrote, in this or any earlier version.
func Read(path string) (*Run, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	run, err := decode(json.NewDecoder(file))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// An earlier runner masked nothing.
	for _, machine := range run.Origins() {
		secret.LearnIn(machine.Host)
	}
	return run, nil
}

func decode(d *json.Decoder) (*Run, error) {
	var unreadable *os.PathError
	switch open, err := d.Token(); {
	case errors.Is(err, io.EOF):
		return nil, ErrEmpty
	case errors.As(err, &unreadable):
		return nil, unreadable.Err
	case open != json.Delim('{'):
		return nil, errForeign
	}
	run := &Run{}
	err := run.decodeFields(d)
	switch {
	case run.Version > Version:
		return nil, fmt.Errorf("version %d of the results needs a newer runner: this one reads up to version %d", run.Version, Version)
	case run.Version < 1, err == nil && run.Cases == nil:
		return nil, errForeign
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the file is cut short")
	case err == nil:
		err = run.verify()
	}
	if err != nil {
		return nil, fmt.Errorf("damaged results: %w", err)
	}
	run.completeEarlier()
	return run, nil
}

// decodeFields reads up to the end of the file, and never holds the text of more
// than one case. It goes on past a value of the wrong type, since the version
// that explains it may come later.
func (r *Run) decodeFields(d *json.Decoder) (first error) {
	for d.More() {
		key, err := d.Token()
		var value json.RawMessage
		if key == "cases" {
			err = r.decodeCases(d)
		} else if err = cmp.Or(err, d.Decode(&value)); err == nil {
			object, _ := json.Marshal(map[string]json.RawMessage{fmt.Sprint(key): value}) // It has just been read as JSON.
			err = plainly(json.Unmarshal(object, r))
		}
		if first = cmp.Or(first, err); err != nil && !errors.Is(err, errWrongType) {
			return first
		}
	}
	if _, err := d.Token(); err != nil {
		return cmp.Or(first, err)
	}
	if _, err := d.Token(); err != io.EOF {
		return cmp.Or(first, errors.New("more text follows their end"))
	}
	return first
}

func (r *Run) decodeCases(d *json.Decoder) error {
	if open, err := d.Token(); err != nil {
		return err
	} else if open != json.Delim('[') {
		return errors.New("cases is not a list")
	}
	if r.Cases == nil {
		r.Cases = []Case{}
	}
	var first error
	for d.More() {
		var c Case
		if err := plainly(d.Decode(&c)); errors.Is(err, errWrongType) {
			first = cmp.Or(first, fmt.Errorf("case %d: %w", len(r.Cases)+1, err))
		} else if err != nil {
			return err
		}
		if c.Scenario == "" {
			c.Scenario, _, _ = strings.Cut(c.ID, "[")
		}
		r.Cases = append(r.Cases, c)
	}
	_, err := d.Token()
	return cmp.Or(err, first)
}

// plainly keeps Go's type names out of a decoding error.
func plainly(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s %w %s", cmp.Or(wrong.Field, "it"), errWrongType, wrong.Value)
	}
	return err
}

// verify checks what the reports rely on, and counts Summary afresh.
func (r *Run) verify() error {
	for _, s := range r.Shards {
		if !s.Valid() || s.Count != r.Shards[0].Count {
			return fmt.Errorf("there can be no shard %d/%d", s.Index, s.Count)
		}
	}
	if !r.Trend.sound() {
		return errors.New("the trend names a run that it does not list")
	}
	var counted Summary
	for i, c := range r.Cases {
		counted.Add(c.Status)
		switch {
		case c.ID == "":
			return fmt.Errorf("case %d has no id", i+1)
		case counted.Total() != i+1:
			return fmt.Errorf("case %q has the unknown status %q", c.ID, c.Status)
		case c.Machine < min(1, len(r.Machines)) || c.Machine > len(r.Machines):
			return fmt.Errorf("case %q names machine %d, which is not listed", c.ID, c.Machine)
		}
	}
	if r.Summary.Total() > counted.Total() {
		return fmt.Errorf("the summary counts %d cases, but the file holds %d", r.Summary.Total(), counted.Total())
	}
	r.Summary = counted
	return nil
}
