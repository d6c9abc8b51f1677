package ops

// Fill is an argument that says what bytes a buffer gets. Its zero value is [FillRandom].
type Fill struct {
	Word   Opt[FillWord]   `or:""`
	Recipe Opt[FillRecipe] `or:""`
}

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

// FillRecipe is a [Fill] that takes a value. One of its fields is set.
type FillRecipe struct {
	Seed   Opt[int64]     `arg:"seed" either:"seed" help:"Pseudo-random bytes that follow from this number alone: the same in every memory, process and release."`
	Byte   Opt[int64]     `arg:"byte" either:"byte" max:"255" help:"Every byte has this value."`
	Ramp   Opt[int64]     `arg:"ramp" either:"ramp" help:"The first byte has this value and each next one is 1 more, modulo 256."`
	Values Opt[[]Number]  `arg:"values" either:"values" help:"One value for each element, in the buffer's dtype."`
	File   Opt[InputFile] `arg:"file" either:"file" help:"The bytes of this file, or its array if the name ends in .npy."`
}
