// Package source holds scenario files, places in them and the diagnostics found
// there, and decides which files a scenario may read.
package source

import (
	"fmt"
	"strings"
	"sync"
)

// File is the text of a scenario file. It does not change once made.
type File struct {
	// Name is the file's name in messages.
	Name string
	// Path is its place in the Tree, which finds the files that it names.
	Path string
	Tree Tree
	// Text is UTF-8 with \n line ends.
	Text string

	split sync.Once
	lines []string
	// lettersOf holds the characters of each line that has an error, by its number.
	lettersOf sync.Map
}

// Lines gives the file's lines, without their ends.
func (f *File) Lines() []string {
	f.split.Do(func() { f.lines = strings.Split(strings.TrimSuffix(f.Text, "\n"), "\n") })
	return f.lines
}

// Line gives a line by its number, from 1, or "" if there is none.
func (f *File) Line(number int) string {
	if lines := f.Lines(); number >= 1 && number <= len(lines) {
		return lines[number-1]
	}
	return ""
}

// Place is a stretch of one line. Line and Column count from 1; Column and Width count characters.
type Place struct {
	File                *File
	Line, Column, Width int32
}

// Reference is a file that a scenario names.
type Reference struct {
	// At is where it is named, and Path what that file's Tree resolved the name to.
	At   Place
	Name string
	Path string
	// Included is the file as it was read, or nil for a data file.
	Included *File
	// Optional says that the name is a word which only happens to be a file's, and may be that of an output.
	Optional bool
	// Listed says that the scenario names the file only for a bundle to carry, as in `files`.
	Listed bool
}

// At gives the place of one character.
func (f *File) At(line, column int) Place {
	return Place{File: f, Line: int32(line), Column: int32(column), Width: 1}
}

func (p Place) String() string { return fmt.Sprintf("%s:%d:%d", p.File.Name, p.Line, p.Column) }

// letters gives the characters of the place's line, which may be the whole file and have many diagnostics.
func (p Place) letters() []rune {
	letters, known := p.File.lettersOf.Load(p.Line)
	if !known {
		letters, _ = p.File.lettersOf.LoadOrStore(p.Line, []rune(p.File.Line(int(p.Line))))
	}
	return letters.([]rune)
}

// Starts reports whether the line spells out text from the place on. Its end counts as a space.
func (p Place) Starts(text string) bool {
	rest := p.letters()
	rest = rest[min(max(int(p.Column)-1, 0), len(rest)):]
	return strings.HasPrefix(string(rest[:min(len(rest), len(text))])+" ", text)
}
