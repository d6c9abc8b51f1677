package ops

// ModelRecipe is a [FillRecipe], or the fill {model: N}, which only a [Modeled] resource takes.
type ModelRecipe struct {
	FillRecipe
	Model Opt[int64] `arg:"model" either:"model" help:"For a cache: each row follows from this number and from its sequence, layer, plane, head and token in the whole model."`
}

// Modeled is a [Comparable] that compare can check against {model: N}.
type Modeled interface {
	Comparable
	// Model lays out what the resource holds, and what it must hold under that model.
	Model(c Call, n int64) (actual, expected Contents, err error)
}
