package ops

// DataForm says which fields of a [Data] hold its value.
type DataForm uint8

// The forms of a Data. A boolean is a [Number].
const (
	NullData DataForm = iota
	NumberData
	TextData
	ListData
	MapData
	HandleData
)

// Data is any value of YAML, as an argument or a result. A duration is a number of seconds.
//
// An argument with a `kind` tag may hold handles of those kinds, at any depth:
// as in `let`, an unquoted word that names a result stands for that result.
type Data struct {
	Form   DataForm
	Number Number
	Text   string
	// Items holds a list's items or a map's values, and Keys that map's keys.
	Items  []Data
	Keys   []string
	Handle Ref[Resource]
}

// Handles lists pointers to the handles at any depth of the value.
func (d *Data) Handles() []*Ref[Resource] {
	if d.Form == HandleData {
		return []*Ref[Resource]{&d.Handle}
	}
	var handles []*Ref[Resource]
	for i := range d.Items {
		handles = append(handles, d.Items[i].Handles()...)
	}
	return handles
}
