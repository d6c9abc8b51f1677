// Package engine gives other modules the two parts of the engine that a test
// of ops looks at: the record of a run, and a worker's table of handles.
package engine

import (
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/worker"
)

// The record that --json holds. schema/results.schema.json describes its fields.
type (
	Results    = results.Run
	Summary    = results.Summary
	Case       = results.Case
	Failure    = results.Failure
	SourceLine = results.SourceLine
	Step       = results.Step
	Event      = results.Event
)

// ReadResults reads what --json wrote, as `runner report` does.
func ReadResults(path string) (*Results, error) { return results.Read(path) }

// Table is a worker's table of handles, in the caller's own process.
type Table = worker.Table

// NewTable gives an empty table for the named process.
func NewTable(proc string) Table { return worker.NewTable(proc) }
