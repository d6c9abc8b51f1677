package backends

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"scenariorunner/ops"
)

// InstallFlag names an install. Given several times, or with a name, it adds an axis of its own name.
var InstallFlag = ops.Flag{Name: "ucx", Help: "use the UCX installed under `DIR`, or under NAME=DIR", Path: true}

// install is one value of [InstallFlag].
type install struct{ name, folder string }

var installName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_][\pL\pN_.+-]*$`) })

func parseInstall(text string) install {
	if name, folder, named := strings.Cut(text, "="); named && installName().MatchString(name) && !isFolder(text) {
		return install{name, folder}
	}
	return install{folder: text}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// label stands for the install in a case's id.
func (i install) label() string { return cmp.Or(i.name, i.folder) }

// Axis gives the values of the axis that the installs add, or nil. It refuses an install that is no folder.
func (c *Choice) Axis() (labels []string, err error) {
	for _, text := range c.Installs {
		in := parseInstall(text)
		switch {
		case strings.HasPrefix(in.folder, "~") && !isFolder(in.folder):
			return nil, fmt.Errorf("--%s %s: the shell has not expanded ~ there, so write $HOME", InstallFlag.Name, text)
		case !isFolder(in.folder):
			return nil, fmt.Errorf("--%s %s is not a folder", InstallFlag.Name, text)
		case slices.Contains(labels, in.label()):
			return nil, fmt.Errorf("--%s %s is given twice", InstallFlag.Name, in.label())
		}
		labels = append(labels, in.label())
	}
	if len(labels) == 1 && c.Unnamed() == 1 {
		return nil, nil
	}
	return labels, nil
}

// Unnamed counts the installs that have no name.
func (c *Choice) Unnamed() (count int) {
	for _, text := range c.Installs {
		if parseInstall(text).name == "" {
			count++
		}
	}
	return count
}

// Prefer has one install serve every case: that with the label, else the one without a name,
// else the first. The others are left for the processes that name them.
func (c *Choice) Prefer(label string) {
	rank := func(text string) int {
		in := parseInstall(text)
		return slices.Index([]bool{in.label() == label, in.name == "", true}, true)
	}
	c.Installs = slices.SortedStableFunc(slices.Values(c.Installs), func(a, b string) int { return rank(a) - rank(b) })
	c.preferred = true
}

// Named gives the survey of the install with a name. Without one, the error skips a case.
func (m Machine) Named(name string) (*Survey, error) {
	for _, v := range m {
		if v.install.name == name {
			return v, nil
		}
	}
	return nil, ops.Lackingf("it needs the install %s: give --%s %[1]s=DIR", name, InstallFlag.Name)
}

// Install is a value of the installs' axis, with the version that it holds.
type Install struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Installs lists those that a run compares, if there are several.
func (m Machine) Installs() (list []Install) {
	if len(m) < 2 {
		return nil
	}
	for _, v := range m {
		h, _ := v.Host(v.choice.concerns())
		list = append(list, Install{v.install.label(), h.UCX})
	}
	return list
}

func (i Install) String() string {
	if i.Name == i.Version {
		return ucxBackend.Title + " " + i.Version
	}
	return fmt.Sprintf("%s %s (%s)", ucxBackend.Title, i.Version, i.Name)
}
