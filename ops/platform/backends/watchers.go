package backends

import "slices"

// AdoptWatchers takes over the recorded tools that watch workers, unless the command
// line names them. It is for a failure that such a tool may be alone in seeing.
func (c *Choice) AdoptWatchers(r Recorded) {
	for _, flag := range c.Flags() {
		if value := r.Others[flag.Name]; flag.Watches != 0 && !c.Gives(flag.Name) && slices.Index(flag.Words, value) > 0 {
			c.Given[flag.Name] = value
		}
	}
}
