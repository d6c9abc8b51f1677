package ops

// ModelRecipe is a [FillRecipe], or the fill {model: N}, which only a [Modeled] resource takes.
type ModelRecipe struct {
	FillRecipe
	Model Opt[int64] `arg:"model" either:"model" help:"A model fill, for caches only. Each row's bytes encode this number and the row's sequence, layer, plane, head and token in the whole model."`
}

// Modeled is a [Comparable] that compare can check against {model: N}.
type Modeled interface {
	Comparable
	// CheckModel fails with [Mismatch] unless the resource holds the model.
	CheckModel(c Call, check ModelCheck) error
}

// ModelTopic is the topic of the [Note] that each fill with a model leaves.
const ModelTopic = "model"

// ModelCheck is what compare asks of a [Modeled] resource.
type ModelCheck struct {
	Model int64
	// TailUnchanged says that the rest of each sequence's last block must be as it was filled,
	// and that the rows before a window must be right or unwritten.
	TailUnchanged bool
	// Fills holds the case's notes on [ModelTopic].
	Fills     []Note
	Tolerance Opt[Tolerance]
}
