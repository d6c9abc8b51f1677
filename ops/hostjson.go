package ops

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"
)

// ownFields is a [Host] without its JSON methods.
type ownFields Host

// IsHostField reports whether one of [Host]'s own fields has this name in JSON.
func IsHostField(name string) bool {
	for field := range reflect.TypeFor[Host]().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key == name {
			return true
		}
	}
	return false
}

// MarshalJSON writes the facts in Backends beside the other fields.
func (h Host) MarshalJSON() ([]byte, error) {
	facts := maps.Clone(h.Backends)
	maps.DeleteFunc(facts, func(name, _ string) bool { return IsHostField(name) })
	own, err := json.Marshal(ownFields(h))
	if err != nil || len(facts) == 0 {
		return own, err
	}
	rest, err := json.Marshal(facts)
	return append(append(own[:len(own)-len("}")], ','), rest[len("{"):]...), err
}

// UnmarshalJSON takes every text that is no field for a back end's fact.
func (h *Host) UnmarshalJSON(text []byte) error {
	var all map[string]any
	if err := json.Unmarshal(text, (*ownFields)(h)); err != nil {
		return err
	}
	err := json.Unmarshal(text, &all)
	for name, value := range all {
		if fact, ok := value.(string); ok && !IsHostField(name) {
			if h.Backends == nil {
				h.Backends = map[string]string{}
			}
			h.Backends[name] = fact
		}
	}
	return err
}
