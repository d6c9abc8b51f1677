package page

import (
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// rowMapData is an [ops.RowMap] that has been checked.
type rowMapData struct {
	Layers ops.MapAxis     `json:"layers"`
	Tokens ops.MapAxis     `json:"tokens"`
	Bands  []describe.Band `json:"bands"`
}

// mapRoom bounds the bytes of some of the page's maps. A map may take 10 KB, and thousands of cases may have one.
type mapRoom struct{ used int }

// take reports whether there is room for more bytes, and if so counts them.
func (room *mapRoom) take(bytes int) bool {
	const size = 512 << 10
	if room.used+bytes > size {
		return false
	}
	room.used += bytes
	return true
}

// addRows adds the counts of a failure's rows, and their map if that is sound and there is room for it.
func (data *failureData) addRows(shared *sharedValues, room *mapRoom, f *results.Failure) {
	const noRoom = "The page has no room for the map of these rows. Run this case alone to see it."
	data.Rows = share(shared, *f.Rows)
	if f.RowMap == nil {
		return
	}
	rowMap := rowMapData{Layers: f.RowMap.Layers, Tokens: f.RowMap.Tokens, Bands: describe.Bands(f.RowMap)}
	switch {
	case rowMap.Bands == nil:
		data.NoRowMap = share(shared, describe.DamagedRowMap)
	case room.take(addedBytes(shared, rowMap)):
		data.RowMap = share(shared, rowMap)
	default:
		data.NoRowMap = share(shared, noRoom)
	}
}
