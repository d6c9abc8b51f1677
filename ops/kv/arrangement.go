package kv

import (
	"slices"
	"strings"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// axis is one of the five axes along which a cache lays out its rows.
type axis int

const (
	layerAxis axis = iota
	blockAxis
	planeAxis
	headAxis
	tokenAxis
	axisCount
)

var axisNames = [axisCount]string{"layer", "block", "plane", "head", "token"}

func (a axis) String() string { return axisNames[a] }

// paddingArg is the argument that leaves unused bytes between rows.
type paddingArg struct {
	Layer ops.Size `arg:"layer" default:"0" help:"After each layer."`
	Block ops.Size `arg:"block" default:"0" help:"After each block."`
	Plane ops.Size `arg:"plane" default:"0" help:"After each plane."`
	Head  ops.Size `arg:"head" default:"0" help:"After each head."`
	Token ops.Size `arg:"token" default:"0" help:"After each token."`
}

// arrangement is the order of a cache's axes, and what lies between its rows.
type arrangement struct {
	// order has the axes, outermost first. It lacks the layer and the plane if each has blocks of its own.
	order []axis
	// separate counts the leading axes whose combinations each get a pool.
	separate int
	// padding has the unused bytes after each step along an axis.
	padding [axisCount]int64
}

// defaultOrder is the order of a cache that has no layout.
var defaultOrder = []axis{blockAxis, headAxis, tokenAxis}

// newArrangement reads the arguments layout, separate and padding, or gives their mistake.
func newArrangement(a cacheArgs) (arrangement, error) {
	p := a.Padding.Value
	r := arrangement{order: defaultOrder, separate: len(a.Separate.Value)}
	r.padding = [axisCount]int64{int64(p.Layer), int64(p.Block), int64(p.Plane), int64(p.Head), int64(p.Token)}
	if !a.Layout.Set {
		return r, r.checkWithoutLayout()
	}
	if a.Secondary.Set || a.SecondaryMemory == string(device.Pinned) {
		return r, ops.Mistakef(secondaryArgument(a),
			"a cache with a layout has no secondary pool (make a second cache)")
	}
	var err error
	if r.order, err = parseOrder(a.Layout.Value); err != nil {
		return r, err
	}
	if given := a.Separate.Value; len(given) > len(r.order) || !slices.Equal(given, a.Layout.Value[:len(given)]) {
		return r, ops.Mistakef("separate",
			"separate must be the leading axes of layout in their order, such as %s, not %s",
			spellAxes(a.Layout.Value[:min(len(given), len(r.order))]), spellAxes(given))
	}
	return r, nil
}

// secondaryArgument names the argument that asks for a secondary pool.
func secondaryArgument(a cacheArgs) string {
	if a.Secondary.Set {
		return "secondary"
	}
	return "secondary_memory"
}

func (r arrangement) checkWithoutLayout() error {
	switch {
	case r.separate > 0:
		return ops.Mistakef("separate", "separate names axes of layout, and the cache has no layout")
	case r.padded():
		return ops.Mistakef("padding", "padding names axes of layout, and the cache has no layout")
	}
	return nil
}

// parseOrder takes names that are all in axisNames.
func parseOrder(names []string) ([]axis, error) {
	var order []axis
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return nil, ops.Mistakef("layout", "layout names the axis %s twice", name)
		}
		order = append(order, axis(slices.Index(axisNames[:], name)))
	}
	for _, name := range axisNames {
		if !slices.Contains(names, name) {
			return nil, ops.Mistakef("layout",
				"layout lacks the axis %s: "+
					"it names all of layer, block, plane, head and token, even one of length 1", name)
		}
	}
	return order, nil
}

func spellAxes(names []string) string { return "[" + strings.Join(names, ", ") + "]" }

// spellOrder spells the cache's layout as a scenario does, or gives "" if it has none.
func (r arrangement) spellOrder() string {
	if !r.oneTable() {
		return ""
	}
	var names []string
	for _, a := range r.order {
		names = append(names, a.String())
	}
	return spellAxes(names)
}

// oneTable reports whether a block has all layers and planes, so that one table serves them all.
func (r arrangement) oneTable() bool { return len(r.order) == int(axisCount) }

func (r arrangement) padded() bool { return r.padding != [axisCount]int64{} }

// inPool gives the axes that lie within one pool.
func (r arrangement) inPool() []axis { return r.order[r.separate:] }

// tokenMajor reports whether the token axis lies outside the head axis.
func (r arrangement) tokenMajor() bool {
	return slices.Index(r.order, tokenAxis) < slices.Index(r.order, headAxis)
}
