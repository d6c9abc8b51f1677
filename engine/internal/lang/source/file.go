// Package source holds scenario files, places in them and the diagnostics found
// there, and decides which files a scenario may read.
package source

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
)

// File is the text of a scenario file. It does not change once it has been loaded.
type File struct {
	// Name is the file's name in messages.
	Name string
	// Path is the file's path within Tree.
	Path string
	// Tree finds the files that this file names.
	Tree Tree
	// Text is UTF-8 with \n line ends.
	Text string
	// Unquotable says that the text was not searched to its end for credentials, so no diagnostic shows its lines.
	Unquotable bool

	splitOnce sync.Once
	lines     []string
	// runesByLine maps a line's number to its []rune, for the lines that [Place.lineRunes] was asked for.
	runesByLine sync.Map
}

// Lines gives the file's lines, without their line ends.
func (f *File) Lines() []string {
	f.splitOnce.Do(func() {
		f.lines = strings.Split(strings.TrimSuffix(f.Text, "\n"), "\n")
	})
	return f.lines
}

// Line gives a line by its number, from 1, or "" if there is no such line.
func (f *File) Line(number int) string {
	lines := f.Lines()
	if number < 1 || number > len(lines) {
		return ""
	}
	return lines[number-1]
}

// At gives the place of one character.
func (f *File) At(line, column int) Place {
	return Place{File: f, Line: int32(line), Column: int32(column), Width: 1}
}

// Place is a stretch of one line. Line and Column count from 1; Column and Width count characters.
type Place struct {
	File                *File
	Line, Column, Width int32
}

func (p Place) String() string {
	return fmt.Sprintf("%s:%d:%d", p.File.Name, p.Line, p.Column)
}

func (p Place) compare(other Place) int {
	return cmp.Or(
		cmp.Compare(p.File.Name, other.File.Name),
		cmp.Compare(p.Line, other.Line),
		cmp.Compare(p.Column, other.Column),
	)
}

// Starts reports whether the file has this text at the place. The end of the line counts as a space.
func (p Place) Starts(text string) bool {
	line := p.lineRunes()
	rest := line[p.indexIn(line):]
	// The text has no more characters than bytes, so the remainder of a long line need not be converted.
	rest = rest[:min(len(rest), len(text))]
	return strings.HasPrefix(string(rest)+" ", text)
}

// lineRunes gives the characters of the place's line. They are cached, because
// one line may be the whole file and have many diagnostics.
func (p Place) lineRunes() []rune {
	runes, cached := p.File.runesByLine.Load(p.Line)
	if !cached {
		line := p.File.Line(int(p.Line))
		runes, _ = p.File.runesByLine.LoadOrStore(p.Line, []rune(line))
	}
	return runes.([]rune)
}

// indexIn gives the index of the place's first character in its line, or the line's length if that is less.
func (p Place) indexIn(line []rune) int {
	return min(max(int(p.Column)-1, 0), len(line))
}

// Reference is a file that a scenario names.
type Reference struct {
	// At is the place where the scenario has the name.
	At   Place
	Name string
	// Path is the name as the scenario's [Tree] resolved it.
	Path string
	// Included is the file as it was read, or nil for a data file.
	Included *File
	// Optional says that the name is a word which only happens to be a file's name. It may name an output.
	Optional bool
	// Listed says that the scenario names the file only for a bundle to carry, as in `files`.
	Listed bool
}
