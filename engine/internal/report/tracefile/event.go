package tracefile

import (
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// event is an entry of the format's traceEvents.
type event struct {
	Name     string  `json:"name"`
	Category string  `json:"cat,omitempty"`
	Phase    string  `json:"ph"`
	Case     int     `json:"pid"`
	Track    int     `json:"tid"`
	TimeUS   float64 `json:"ts"`
	// LengthUS is only for a complete event, Scope for an instant, and ID for the two ends of a span.
	LengthUS *float64 `json:"dur,omitempty"`
	Scope    string   `json:"s,omitempty"`
	ID       *spanID  `json:"id2,omitempty"`
	Args     details  `json:"args"`
}

// The format's phases.
const (
	complete  = "X"
	instant   = "i"
	spanBegin = "b"
	spanEnd   = "e"
	metadata  = "M"
)

// spanID pairs the ends of a span. A local id keeps the span among the tracks of its case.
type spanID struct {
	Local string `json:"local"`
}

// details holds what a viewer shows of a selected event.
type details struct {
	Name    string         `json:"name,omitempty"`
	File    string         `json:"file,omitempty"`
	Line    int            `json:"line,omitempty"`
	Process string         `json:"process,omitempty"`
	Round   *int           `json:"round,omitempty"`
	Item    string         `json:"item,omitempty"`
	Error   ops.Code       `json:"error,omitempty"`
	Halted  bool           `json:"halted,omitempty"`
	Open    bool           `json:"open,omitempty"`
	Status  results.Status `json:"status,omitempty"`
	// Emulated is only for the event of the whole case.
	Emulated bool `json:"emulated,omitempty"`
}
