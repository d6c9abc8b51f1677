package ops

import (
	"encoding/json"

	"scenariorunner/native/network"
)

// Link is an Interface, with the process's own Address on it, that reaches the network numbered Peer.
type Link = network.Link

// Links gives the interfaces by which the process reaches the other networks of its case, the best
// for each network first. A library should listen on nothing else but loopback and RDMA devices.
func (s Settings) Links() []Link {
	var links []Link
	_ = json.Unmarshal([]byte(s.EncodedLinks), &links) // It is empty, or WithLinks wrote it.
	return links
}

// WithLinks gives the settings with their links replaced.
func (s Settings) WithLinks(links []Link) Settings {
	s.EncodedLinks = ""
	if len(links) > 0 {
		text, _ := json.Marshal(links) // Every Link has a JSON form.
		s.EncodedLinks = string(text)
	}
	return s
}
