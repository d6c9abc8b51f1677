package ops

// RowCounts sorts the rows of a cache that differs from its model. A row is one token of one head in one plane.
type RowCounts struct {
	// Right rows are as expected.
	Right int64 `json:"right"`
	// Unwritten rows still hold what the cache was filled with.
	Unwritten int64 `json:"unwritten"`
	// Misplaced rows hold another row of the same model.
	Misplaced int64 `json:"misplaced"`
	// Foreign rows hold a row of another model that the case has used.
	Foreign int64 `json:"foreign"`
	// Corrupt rows hold anything else.
	Corrupt int64 `json:"corrupt"`
	// Stray rows hold no token, and were written.
	Stray int64 `json:"stray"`
}

// RowMap shows where a cache's wrong rows lie, as a grid of layers against tokens.
// A cell covers its layers and tokens in all sequences, planes and heads. Stray rows have no cell.
type RowMap struct {
	Layers MapAxis `json:"layers"`
	Tokens MapAxis `json:"tokens"`
	// Cells has a text for each range of layers, with a letter for each range of tokens:
	//
	//	.        every row is right
	//	U M F C  every row is wrong, and most are unwritten, misplaced, foreign or corrupt
	//	u m f c  the same, but some rows are right
	//	space    no sequence holds these tokens
	Cells []string `json:"cells"`
}

// MapAxis is the layers or the tokens of a [RowMap]: Count of them from First on, with PerCell in each cell.
// The last cell may have fewer.
type MapAxis struct {
	First   int64 `json:"first"`
	Count   int64 `json:"count"`
	PerCell int64 `json:"per_cell"`
}

// The most cells that a [RowMap] has along each axis.
const (
	MapLayerCells = 64
	MapTokenCells = 128
)
