package ops

import "reflect"

// Fill is an argument that says what bytes a buffer gets. Its zero value is [FillRandom].
type Fill struct {
	Word   Opt[FillWord]   `or:""`
	Recipe Opt[FillRecipe] `or:""`
}

// fillKind is declared by the alternatives of a Fill too, since other unions have them among their own.
var fillKind = SharedKind{
	Name: "fill",
	Help: "A fill says which bytes a buffer or a cache gets, or must hold. " +
		"`random` gives other bytes each time, and `none` leaves the memory as it is.",
	Whole: reflect.TypeFor[Fill](),
}

// SharedKind implements [Shared].
func (Fill) SharedKind() SharedKind { return fillKind }

// FillWord is a [Fill] that takes no value.
type FillWord string

// The fills that are one word.
const (
	// FillRandom is the seeded generator under a new [Call.Seed].
	FillRandom FillWord = "random"
	FillZero   FillWord = "zero"
	// FillNone leaves the bytes as they are.
	FillNone FillWord = "none"
)

// Words implements [Enum].
func (FillWord) Words() ([]string, map[string]string) {
	return []string{"random", "zero", "none"}, nil
}

// SharedKind implements [Shared].
func (FillWord) SharedKind() SharedKind { return fillKind }

// FillRecipe is a [Fill] that takes a value. One of its fields is set, and Seed may be too.
type FillRecipe struct {
	Seed   Opt[int64]     `arg:"seed" either:"seed" beside:"uniform,normal" help:"Pseudo-random bytes that depend only on this number, in every memory, process and release. It may also go beside uniform or normal, to fix their values."`
	Byte   Opt[int64]     `arg:"byte" either:"byte" max:"255" help:"Every byte has this value."`
	Ramp   Opt[int64]     `arg:"ramp" either:"ramp" help:"The first byte has this value and each next one is 1 more, modulo 256."`
	Values Opt[[]Number]  `arg:"values" either:"values" help:"One value for each element, in the buffer's dtype."`
	File   Opt[InputFile] `arg:"file" either:"file" help:"The bytes of this file, or its array if the name ends in .npy."`

	Constant Opt[Number]   `arg:"constant" either:"constant" help:"Every element has this value, in the buffer's dtype."`
	Series   Opt[[]Number] `arg:"series" either:"series" help:"[START, STEP]: element i is START + i × STEP."`
	Uniform  Opt[[]Number] `arg:"uniform" either:"uniform" help:"[LOW, HIGH]: random values, all equally likely. Integers include HIGH, and floats stay below it."`
	Normal   Opt[[]Number] `arg:"normal" either:"normal" help:"[MEAN, DEVIATION]: random values of a normal distribution, kept within the dtype's range."`
}

// SharedKind implements [Shared].
func (FillRecipe) SharedKind() SharedKind { return fillKind }

// Generated reports whether the recipe computes the value of each element.
func (r FillRecipe) Generated() bool {
	return r.Constant.Set || r.Series.Set || r.Uniform.Set || r.Normal.Set
}

// Unseeded reports whether the recipe draws values that no seed fixes.
func (r FillRecipe) Unseeded() bool { return (r.Uniform.Set || r.Normal.Set) && !r.Seed.Set }
