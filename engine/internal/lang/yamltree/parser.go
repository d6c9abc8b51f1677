package yamltree

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"scenariorunner/engine/internal/lang/source"
)

// The limits on a file's structure.
const (
	MaxDepth = 100
	// MaxValues counts an alias as all the values that it stands for.
	MaxValues = 200_000
)

// Parse gives the documents of a file that are not empty. After an error, it
// gives as much as can still be checked.
func Parse(file *source.File, diagnostics *source.Diagnostics) []*Node {
	// The size and the encoding are checked before the YAML parser spends memory on the file.
	if !checkSize(file, diagnostics) || !checkEncoding(file, diagnostics) {
		return nil
	}
	rawDocuments, err := decode(file.Text)
	if err != nil {
		explainSyntax(file, err, diagnostics)
		return nil
	}

	c := newConverter(file, diagnostics)
	var documents []*Node
	for _, raw := range rawDocuments {
		const depth, inFlow = 1, false
		root := c.convert(raw.Content[0], depth, inFlow)
		if !root.IsNull() {
			documents = append(documents, root)
		}
	}
	if c.pastLimit {
		return nil
	}
	return documents
}

// decode runs the YAML parser over all documents of a text.
func decode(text string) ([]*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var documents []*yaml.Node
	for {
		document := new(yaml.Node)
		err := decoder.Decode(document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// checkSize refuses a file that has too many bytes, or too much of the punctuation that starts a value.
func checkSize(file *source.File, diagnostics *source.Diagnostics) bool {
	if len(file.Text) > source.MaxScenarioBytes {
		diagnostics.Addf(file.At(1, 1),
			"the file is larger than the limit of %d MiB: keep bulk data in files of its own, with fill: {file: …}",
			source.MaxScenarioBytes>>20)
		return false
	}
	values := 0
	for _, mark := range []string{",", ":", "[", "{", "- ", "-\n", "? "} {
		values += strings.Count(file.Text, mark)
	}
	if values > MaxValues {
		diagnostics.Addf(file.At(1, 1), "the file has more than the limit of %d values", MaxValues)
		return false
	}
	return true
}

// checkEncoding refuses a file that is not text, at its first wrong character.
func checkEncoding(file *source.File, diagnostics *source.Diagnostics) bool {
	if utf8.ValidString(file.Text) && !strings.Contains(file.Text, "\x00") {
		return true
	}
	for i, line := range file.Lines() {
		// For IndexAny, U+FFFD also matches a byte that is not UTF-8.
		if offset := strings.IndexAny(line, "\x00\uFFFD"); offset >= 0 {
			diagnostics.Addf(placeOfByte(file, i+1, offset),
				"the file is not UTF-8 text: save it as UTF-8, or as UTF-16 with a byte order mark")
			break
		}
	}
	return false
}

// placeOfByte gives the place of the character at a byte offset in a line.
func placeOfByte(file *source.File, line, offset int) source.Place {
	column := 1 + utf8.RuneCountInString(file.Line(line)[:offset])
	return file.At(line, column)
}
