package memory

import (
	"fmt"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// CheckFill refuses, as a mistake in the named argument, a fill that would suit no buffer.
func CheckFill(argument string, f ops.Fill) error {
	recipe := f.Recipe.Value
	if err := checkPair(argument, "series", "START, STEP", recipe.Series); err != nil {
		return err
	}
	if err := checkPair(argument, "uniform", "LOW, HIGH", recipe.Uniform); err != nil {
		return err
	}
	if err := checkPair(argument, "normal", "MEAN, DEVIATION", recipe.Normal); err != nil {
		return err
	}

	if recipe.Uniform.Set {
		low, high := recipe.Uniform.Value[0], recipe.Uniform.Value[1]
		if exact(low).Cmp(exact(high)) > 0 {
			return ops.Mistakef(argument, "uniform's low, %s, is above its high, %s", low, high)
		}
	}
	if recipe.Normal.Set {
		if deviation := recipe.Normal.Value[1]; deviation.Float64() < 0 {
			return ops.Mistakef(argument, "normal's deviation, %s, is negative", deviation)
		}
	}
	return nil
}

// checkPair refuses a recipe's list that is not two finite numbers. The message names them by parts.
func checkPair(argument, recipe, parts string, given ops.Opt[[]ops.Number]) error {
	if !given.Set {
		return nil
	}
	pair := given.Value
	if len(pair) != 2 || !finite(pair[0].Float64()) || !finite(pair[1].Float64()) {
		return ops.Mistakef(argument, "%s takes two finite numbers, [%s], not %.60s", recipe, parts, fmt.Sprint(pair))
	}
	return nil
}

// Fill applies an argument named fill to a buffer.
func Fill(c ops.Call, b *ops.Buffer, f ops.Fill) error {
	source, err := Resolve("fill", Signed(f, b), b.DType, b.Span.Size)
	if err != nil {
		return err
	}
	isRandom := !f.Recipe.Set && f.Word.Or(ops.FillRandom) == ops.FillRandom
	if isRandom {
		source = patterned(device.Seeded, c.Seed())
	}
	if source.Data != nil {
		return source.CopyTo(c, b, 0)
	}
	if !source.Pattern.Set {
		return nil // The fill is none.
	}
	store, err := StoreOf(c, b.Span.Memory)
	if err != nil {
		return err
	}
	return store.Fill(b.Span, source.Pattern.Value)
}

// PredictFill gives the mistake that [Resolve] will find. It does not judge a file, which only a run reads.
func PredictFill(argument string, f ops.Fill, dtype ops.DType, size int64) error {
	if f.Recipe.Value.File.Set {
		return nil
	}
	_, err := Resolve(argument, f, dtype, size)
	return err
}
