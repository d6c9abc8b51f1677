package machine

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"scenariorunner/ops"
)

// install is one value of a flag that names installs: PATH, or NAME=PATH.
type install struct{ name, path string }

var installName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\pL\pN_][\pL\pN_.+-]*$`)
})

// parseInstall never takes a text for a name if it is a path as a whole.
func parseInstall(text string) install {
	name, path, named := strings.Cut(text, "=")
	if named && installName().MatchString(name) && !exists(text) {
		return install{name, path}
	}
	return install{path: text}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// label stands for the install in a case's id.
func (in install) label() string { return cmp.Or(in.name, in.path) }

// Axis is the axis that a flag's installs add to every scenario.
type Axis struct {
	// Name is the flag's.
	Name   string
	Labels []string
}

// Coordinates picks a combination of installs. It holds a label for each axis, by the axis's name.
// A flag that it lacks is at its first install.
type Coordinates map[string]string

func (c *Choice) installs(flag string) []install {
	var all []install
	for _, text := range c.Installs[flag] {
		all = append(all, parseInstall(text))
	}
	return all
}

// installAt gives the install of a flag that the coordinates pick, unless the flag was not given.
func (c *Choice) installAt(flag string, at Coordinates) (in install, given bool) {
	all := c.installs(flag)
	if all == nil {
		return install{}, false
	}
	picked := slices.IndexFunc(all, func(in install) bool { return in.label() == at[flag] })
	return all[max(picked, 0)], true
}

// Axes gives the axes that the installs add. A flag adds none if it has one install without a name.
// It refuses an install that does not exist, or is given twice.
func (c *Choice) Axes() ([]Axis, error) {
	var axes []Axis
	for _, flag := range c.InstallFlags() {
		axis := Axis{Name: flag.Name}
		all := c.installs(flag.Name)
		for i, in := range all {
			text := c.Installs[flag.Name][i]
			switch {
			case strings.HasPrefix(in.path, "~") && !exists(in.path):
				return nil, fmt.Errorf("--%s %s: the shell has not expanded ~ there, so write $HOME", flag.Name, text)
			case flag.Folder && !isFolder(in.path):
				return nil, fmt.Errorf("--%s %s is not a folder", flag.Name, text)
			case !exists(in.path):
				return nil, fmt.Errorf("--%s %s does not exist", flag.Name, text)
			case slices.Contains(axis.Labels, in.label()):
				return nil, fmt.Errorf("--%s %s is given twice", flag.Name, in.label())
			}
			axis.Labels = append(axis.Labels, in.label())
		}
		if len(all) > 1 || len(all) == 1 && all[0].name != "" {
			axes = append(axes, axis)
		}
	}
	return axes, nil
}

// CheckOneInstall refuses several installs without a name, for a command that runs one case.
func (c *Choice) CheckOneInstall() error {
	for _, flag := range c.InstallFlags() {
		unnamed := slices.DeleteFunc(c.installs(flag.Name), func(in install) bool { return in.name != "" })
		if len(unnamed) > 1 {
			return fmt.Errorf("one case runs on one install: give --%s once, "+
				"or as NAME=%s for those that its processes name", flag.Name, flag.PathWord())
		}
	}
	return nil
}

// InstallWords gives the installs of some flags as a command line for another
// machine has them: with a word such as DIR in place of each path.
func (c *Choice) InstallWords(flags []string) []string {
	var words []string
	for _, flag := range c.InstallFlags() {
		if !slices.Contains(flags, flag.Name) {
			continue
		}
		for _, in := range c.installs(flag.Name) {
			value := flag.PathWord()
			if in.name != "" {
				value = in.name + "=" + value
			}
			words = append(words, "--"+flag.Name, value)
		}
	}
	return words
}

// Prefer has one install of each flag serve every case: the install with the wanted label, else the
// one without a name, else the first. The others are left for the processes that name them.
func (c *Choice) Prefer(wanted Coordinates) {
	c.preferred = Coordinates{}
	for flag := range c.Installs {
		all := c.installs(flag)
		picked := slices.IndexFunc(all, func(in install) bool { return in.label() == wanted[flag] })
		if picked < 0 {
			picked = slices.IndexFunc(all, func(in install) bool { return in.name == "" })
		}
		if all != nil {
			c.preferred[flag] = all[max(picked, 0)].label()
		}
	}
}

// combinations lists every way to take one install of each flag. The last flag runs fastest.
func (c *Choice) combinations() []Coordinates {
	all := []Coordinates{{}}
	for _, flag := range c.InstallFlags() {
		installs := c.installs(flag.Name)
		if installs == nil {
			continue
		}
		var longer []Coordinates
		for _, at := range all {
			for _, in := range installs {
				longer = append(longer, at.with(flag.Name, in.label()))
			}
		}
		all = longer
	}
	return all
}

func (at Coordinates) with(flag, label string) Coordinates {
	changed := Coordinates{}
	maps.Copy(changed, at)
	changed[flag] = label
	return changed
}

// Pinned gives the survey for a process of a case that runs under base. The process names some installs of its
// own, by flag. If the command line lacks one of them, the error skips the case.
func (m *Machine) Pinned(base *Survey, names map[string]string) (*Survey, error) {
	if len(names) == 0 {
		return base, nil
	}
	at := base.at
	for _, flag := range m.choice.InstallFlags() {
		name := names[flag.Name]
		if name == "" {
			continue
		}
		if !slices.ContainsFunc(m.choice.installs(flag.Name), func(in install) bool { return in.name == name }) {
			return nil, ops.Lackingf("it needs the install %s: give --%s %[1]s=%[3]s", name, flag.Name, flag.PathWord())
		}
		at = at.with(flag.Name, name)
	}
	return m.surveyAt(at), nil
}

// Install is a value of an axis of installs, with the version that it holds.
type Install struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Axis names the axis and its back end, and Title the library.
	Axis  string `json:"axis,omitempty"`
	Title string `json:"title,omitempty"`
}

// Installs lists the installs that a run compares: those of each flag that has several.
func (m *Machine) Installs() []Install {
	var list []Install
	first := m.surveys[0]
	for _, flag := range m.choice.InstallFlags() {
		all := m.choice.installs(flag.Name)
		if len(all) < 2 {
			continue
		}
		b := m.choice.WithFlag(flag.Name)
		for _, in := range all {
			survey := m.surveyAt(first.at.with(flag.Name, in.label()))
			list = append(list, Install{
				Name:    in.label(),
				Version: survey.Version(b),
				Axis:    flag.Name,
				Title:   b.DisplayName(),
			})
		}
	}
	return list
}

func (in Install) String() string {
	if in.Name == in.Version {
		return in.Title + " " + in.Version
	}
	return fmt.Sprintf("%s %s (%s)", in.Title, in.Version, in.Name)
}
