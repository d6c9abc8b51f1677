package expr

import (
	"errors"
	"regexp"
	"regexp/syntax"
)

// The prices of a regular expression.
const (
	// patternByteCost is for parsing one byte of the pattern.
	patternByteCost = 32
	// instructionCost is for compiling one instruction of the pattern's program.
	instructionCost = 8
)

// matches is the operator of that name. It pays for each stage before that stage starts.
func matches(e *evaluation, args []any) (any, error) {
	text, textIsString := args[0].(string)
	pattern, patternIsString := args[1].(string)
	if !textIsString || !patternIsString {
		return nil, errors.New("matches takes text on both sides")
	}
	if err := e.budget.spend(len(pattern) * patternByteCost); err != nil {
		return nil, err
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	// At worst, each byte of the text passes through each instruction.
	costPerInstruction := instructionCost + len(text)/bytesPerCost
	if err := e.budget.spend(countInstructions(parsed) * costPerInstruction); err != nil {
		return nil, err
	}
	return regexp.MatchString(pattern, text)
}

// countInstructions estimates the size of a pattern's program, in which counted repetitions are unrolled.
func countInstructions(pattern *syntax.Regexp) int {
	size := 1
	if pattern.Op == syntax.OpLiteral {
		size = len(pattern.Rune)
	}
	for _, part := range pattern.Sub {
		size += countInstructions(part)
	}
	return size * max(pattern.Min, pattern.Max, 1)
}
