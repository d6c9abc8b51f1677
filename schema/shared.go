package schema

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"path"
	"slices"
)

// shared gives a reference to a schema, named by its content. So a large schema that stands in many places,
// as the argument of a C function does within its structs, is written and compiled once.
func shared(definition *node) *node {
	text, _ := json.Marshal(definition) // Every field of a node can be encoded.
	reference := ref(fmt.Sprintf("item-%08x", crc32.ChecksumIEEE(text)))
	reference.referred = definition
	return reference
}

// collectDefinitions adds the shared schemas that a schema refers to, at any depth. The schema may be nil.
func (n *node) collectDefinitions(definitions map[string]*node) {
	if n == nil {
		return
	}
	if n.referred != nil {
		definitions[path.Base(n.Ref)] = n.referred
	}
	additional, _ := n.Additional.(*node)
	singles := []*node{n.referred, n.Items, n.Not, additional}
	for _, inner := range slices.Concat(singles, n.AllOf, n.AnyOf, n.OneOf, slices.Collect(maps.Values(n.Properties))) {
		inner.collectDefinitions(definitions)
	}
}
