package results

import "scenariorunner/ops"

// Fact is one line of a machine's record.
type Fact = ops.Fact

// HostFacts spells out a machine's record.
func HostFacts(h ops.Host) []Fact { return h.Facts() }

// HostDifferences says how b, the machine of now, differs from a.
func HostDifferences(a, b ops.Host) []string { return a.Differences(b) }

// NoteLibraries records the versions that a process has loaded.
func (c *Case) NoteLibraries(proc string, versions map[string]string) {
	if versions == nil {
		return
	} else if c.Libraries == nil {
		c.Libraries = map[string]map[string]string{}
	}
	c.Libraries[proc] = versions
}

// OmitUsualLibraries drops the case's Libraries if they all are the machine's own.
func (c *Case) OmitUsualLibraries(h ops.Host) {
	for _, loaded := range c.Libraries {
		for name, version := range loaded {
			if version != h.Version(name) {
				return
			}
		}
	}
	c.Libraries = nil
}
