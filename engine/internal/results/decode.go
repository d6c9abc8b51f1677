package results

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"scenariorunner/engine/internal/secret"
)

// ErrEmpty is the error of the empty file that a run leaves where it cannot write its results.
var ErrEmpty = errors.New("the file is empty: its run could not write the results")

var errForeign = errors.New("not a results file: give one that --json wrote")

// Read opens the results that --json wrote, in this or any earlier version.
func Read(path string) (*Run, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	run, err := decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// An earlier runner masked nothing.
	for _, machine := range run.Origins() {
		secret.LearnIn(machine.Host)
	}
	return run, nil
}

func decode(file io.Reader) (*Run, error) {
	d := &runDecoder{json: json.NewDecoder(file), run: &Run{}}
	if err := d.openObject(); err != nil {
		return nil, err
	}
	err := d.readFields()
	if d.wrongType != nil {
		err = d.wrongType // It came earlier in the file.
	}

	// A newer format or a foreign file explains any other error, so those are looked for first.
	run := d.run
	switch {
	case run.Version > Version:
		return nil, fmt.Errorf("version %d of the results needs a newer runner: this one reads up to version %d",
			run.Version, Version)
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

// runDecoder reads a run, and never holds the text of more than one case.
type runDecoder struct {
	json *json.Decoder
	run  *Run
	// wrongType is the error of the first value that had the wrong type.
	// Reading goes on past such a value, since the version that explains it may come later.
	wrongType error
}

// openObject reads the brace with which results start.
func (d *runDecoder) openObject() error {
	first, err := d.json.Token()
	if errors.Is(err, io.EOF) {
		return ErrEmpty
	}
	if unreadable, ok := errors.AsType[*os.PathError](err); ok {
		return unreadable.Err
	}
	if first != json.Delim('{') {
		return errForeign
	}
	return nil
}

// readFields reads from the opening brace to the end of the file.
func (d *runDecoder) readFields() error {
	for d.json.More() {
		key, err := d.json.Token()
		if err != nil {
			return err
		}
		if key == "cases" {
			err = d.readCases()
		} else {
			err = d.readField(fmt.Sprint(key))
		}
		if err != nil {
			return err
		}
	}
	// Only the closing brace may be left.
	if _, err := d.json.Token(); err != nil {
		return err
	}
	if _, err := d.json.Token(); err != io.EOF {
		return errors.New("more text follows their end")
	}
	return nil
}

// readField reads the value of one key into the run.
func (d *runDecoder) readField(key string) error {
	var value json.RawMessage
	if err := d.json.Decode(&value); err != nil {
		return err
	}
	// An object with this one key lets encoding/json find the field.
	object, _ := json.Marshal(map[string]json.RawMessage{key: value}) // The value has just been read as JSON.
	return d.deferWrongType("", json.Unmarshal(object, d.run))
}

func (d *runDecoder) readCases() error {
	first, err := d.json.Token()
	if err != nil {
		return err
	}
	if first != json.Delim('[') {
		return errors.New("cases is not a list")
	}
	if d.run.Cases == nil {
		d.run.Cases = []Case{}
	}
	for d.json.More() {
		if err := d.readCase(); err != nil {
			return err
		}
	}
	_, err = d.json.Token() // The closing bracket.
	return err
}

func (d *runDecoder) readCase() error {
	var c Case
	err := d.json.Decode(&c)
	if c.Scenario == "" {
		c.Scenario, _, _ = strings.Cut(c.ID, "[")
	}
	d.run.Cases = append(d.run.Cases, c)
	if err != nil {
		return d.deferWrongType(fmt.Sprintf("case %d: ", len(d.run.Cases)), err)
	}
	return nil
}

// deferWrongType keeps the error of a wrong type for later, without Go's type names. It passes on any other error.
func (d *runDecoder) deferWrongType(prefix string, err error) error {
	wrong, isWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	if !isWrongType {
		return err
	}
	if d.wrongType == nil {
		d.wrongType = fmt.Errorf("%s%s holds an unexpected %s", prefix, cmp.Or(wrong.Field, "it"), wrong.Value)
	}
	return nil
}

// verify checks the facts that the reports rely on, and counts Summary afresh.
func (r *Run) verify() error {
	for _, s := range r.Shards {
		if !s.Valid() || s.Count != r.Shards[0].Count {
			return fmt.Errorf("there can be no shard %d/%d", s.Index, s.Count)
		}
	}
	if r.Trend != nil && !r.Trend.namesOnlyListedRuns() {
		return errors.New("the trend names a run that it does not list")
	}

	// Machines count from 1, and a case names machine 0 only if none is listed.
	firstMachine := min(1, len(r.Machines))
	var counted Summary
	for i, c := range r.Cases {
		counted.Add(c.Status)
		hasKnownStatus := counted.Total() == i+1 // Add counts no other status.
		switch {
		case c.ID == "":
			return fmt.Errorf("case %d has no id", i+1)
		case !hasKnownStatus:
			return fmt.Errorf("case %q has the unknown status %q", c.ID, c.Status)
		case c.Machine < firstMachine || c.Machine > len(r.Machines):
			return fmt.Errorf("case %q names machine %d, which is not listed", c.ID, c.Machine)
		}
	}
	if r.Summary.Total() > counted.Total() {
		return fmt.Errorf("the summary counts %d cases, but the file holds %d", r.Summary.Total(), counted.Total())
	}
	r.Summary = counted
	return nil
}
