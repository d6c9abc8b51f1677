package worker

import (
	"cmp"
	"strings"
)

// Warnings gives the lines of a process's output that a back end takes for warnings.
func (p *Pool) Warnings(output string) (warnings []string) {
	for _, b := range p.program.Backends {
		if b.Warning == nil {
			continue
		}
		for _, groups := range b.Warning.FindAllStringSubmatch(output, -1) {
			warnings = append(warnings, strings.TrimSpace(cmp.Or(append(groups[1:], groups[0])...)))
		}
	}
	return warnings
}

// newlyLoaded gives the versions of the libraries that this worker has loaded since it was last asked.
func (s *server) newlyLoaded() (versions map[string]string) {
	for _, b := range s.program.Backends {
		if b.Loaded == nil || s.loaded[b.Name] {
			continue
		}
		if version := b.Loaded(); version != "" {
			if versions == nil {
				versions = map[string]string{}
			}
			versions[b.Name], s.loaded[b.Name] = version, true
		}
	}
	return versions
}
