package yamleval

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// dataDecoder fills one [ops.Data], whose parts all have the same form.
type dataDecoder struct {
	*Reader
	form  *grammar.Form
	about Subject
}

// decodeData decodes a node whose own expressions have been computed. written is the node before that.
func (r *Reader) decodeData(f *grammar.Form, written, n *yamltree.Node, dst reflect.Value, about Subject) {
	d := dataDecoder{Reader: r, form: f, about: about}
	d.decodeComputed(n, written.Text, dst.Addr().Interface().(*ops.Data))
}

// decode decodes an item of a list or a map. origin is as for decodeComputed.
func (d dataDecoder) decode(n *yamltree.Node, origin string, dst *ops.Data) {
	if !n.Computed {
		origin = n.Text
	}
	computed := d.Resolve(n)
	if computed == nil {
		d.leaveGap(n, dst)
		return
	}
	d.decodeComputed(computed, origin, dst)
}

// decodeComputed decodes a node that holds no expression itself.
// origin is the text that the node has come from, by which messages call a handle in it.
func (d dataDecoder) decodeComputed(n *yamltree.Node, origin string, dst *ops.Data) {
	if d.form.Kinds != nil && d.namesResult(n) {
		named := d.valueNamedBy(n)
		if isUnknown(named) {
			d.leaveGap(n, dst)
			return
		}
		n = yamltree.FromValue(named, n.Place)
	}
	if n.Kind == yamltree.Scalar {
		d.decodeScalarData(n, origin, dst)
		return
	}

	dst.Form = ops.ListData
	if n.Kind == yamltree.Map {
		dst.Form = ops.MapData
		dst.Keys = n.Names()
	}
	dst.Items = make([]ops.Data, len(n.Items))
	for i, item := range n.Items {
		d.decode(item, origin, &dst.Items[i])
	}
}

// valueNamedBy is [Reader.PassedItem], except that a near miss of a result's field is a typo, and not text.
func (d dataDecoder) valueNamedBy(n *yamltree.Node) any {
	path := pathOf(n.Text)
	if d.missesField(path) {
		return d.follow(n, path)
	}
	return d.PassedItem(n)
}

// missesField reports whether the last word of a path is close to a field of the result before it, but is none.
func (d dataDecoder) missesField(path expr.Path) bool {
	last := len(path) - 1
	if last == 0 {
		return false
	}
	owner, _ := path[:last].Resolve(d.Scope) // After an error there are no fields.
	fields, _ := exprvalue.Fields(owner)
	_, exists := fields[path[last].Name]
	return !exists && source.Nearest(path[last].Name, slices.Collect(maps.Keys(fields))) != ""
}

// leaveGap notes a part that only a run can give.
func (d dataDecoder) leaveGap(n *yamltree.Node, dst *ops.Data) {
	d.Unknowns = append(d.Unknowns, Gap{Form: d.form, Value: reflect.ValueOf(dst).Elem()})
	if d.sampleFor(n) != nil {
		d.noteUnknownHandle(d.form, n, d.about)
	}
}

func (d dataDecoder) decodeScalarData(n *yamltree.Node, origin string, dst *ops.Data) {
	number := func(number ops.Number) { *dst = ops.Data{Form: ops.NumberData, Number: number} }
	switch v := n.Value.(type) {
	case nil:
	case bool:
		number(ops.BooleanOf(v))
	case int:
		number(ops.Number{Int: int64(v)})
	case uint64:
		number(ops.Number{Form: ops.Unsigned, Uint: v})
	case float64:
		number(ops.Number{Form: ops.Floating, Float: v})
	case time.Duration:
		number(ops.Number{Form: ops.Floating, Float: v.Seconds()})
	case string:
		*dst = ops.Data{Form: ops.TextData, Text: v}
	case *exprvalue.Object:
		named := *n
		named.Text = origin
		d.decodeResult(&named, v, dst)
	case exprvalue.Unknown:
		d.leaveGap(n, dst)
	case exprvalue.Hole:
		d.Errorf(n, "%s: an item of %s has no value: %s", d.about, origin, v)
	default:
		d.Errorf(n, "%s cannot hold %s", d.about, Describe(n))
	}
}

// decodeResult decodes a handle as that handle, and any other result as a map of its fields.
func (d dataDecoder) decodeResult(n *yamltree.Node, result *exprvalue.Object, dst *ops.Data) {
	if len(result.Kinds) == 0 {
		for field := range result.Fields {
			exprvalue.NoteRead(result, field)
		}
		d.decodeComputed(yamltree.FromValue(result.Fields, n.Place), n.Text, dst)
		return
	}
	if d.form.Kinds == nil {
		d.Errorf(n, "%s cannot hold %s", d.about, Describe(n))
		return
	}
	dst.Form = ops.HandleData
	handle := &grammar.Form{Kind: grammar.Handle, Kinds: d.form.Kinds}
	d.decodeHandle(handle, n, reflect.ValueOf(&dst.Handle).Elem(), d.about)
}

// dataValue gives an [ops.Data] without handles as expressions see it.
func dataValue(data ops.Data) any {
	switch data.Form {
	case ops.NumberData:
		return numberValue(data.Number)
	case ops.TextData:
		return data.Text
	case ops.ListData:
		items := make([]any, len(data.Items))
		for i, item := range data.Items {
			items[i] = dataValue(item)
		}
		return items
	case ops.MapData:
		fields := make(map[string]any, len(data.Keys))
		for i, key := range data.Keys {
			fields[key] = dataValue(data.Items[i])
		}
		return fields
	default:
		return nil
	}
}
