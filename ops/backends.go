package ops

import (
	"fmt"
	"regexp"
	"slices"
)

// Backends is all the back ends of a program.
type Backends []*Backend

// CollectBackends gives the back ends that the ops use, then the listed ones, each followed by its
// related ones. A listed back end replaces any other of its name. The error names a wrong declaration.
func CollectBackends(listed []*Backend, ops []Op) (Backends, error) {
	var all Backends
	var add func(backends []*Backend)
	add = func(backends []*Backend) {
		for _, b := range backends {
			if all.Find(b.Name) != nil {
				continue
			}
			if replacement := Backends(listed).Find(b.Name); replacement != nil {
				b = replacement
			}
			all = append(all, b)
			add(b.Related)
		}
	}
	for _, op := range ops {
		add(op.Declaration().Uses)
	}
	add(listed)
	for _, b := range listed {
		if all.Find(b.Name) != b {
			return nil, fmt.Errorf("two back ends are listed as %q", b.Name)
		}
	}
	return all, all.checkNames()
}

var (
	plainWord  = regexp.MustCompile(`^[a-z][a-z0-9]*$`)
	dashedWord = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
)

// checkNames refuses a name that is badly spelt, or that stands for two things.
func (all Backends) checkNames() error {
	var words, flags, keys []string
	for _, b := range all {
		if !plainWord.MatchString(b.Name) {
			return fmt.Errorf("a back end's name is one lower-case word, not %q", b.Name)
		}
		for _, offer := range b.AllOffers() {
			words = append(words, offer.Word)
		}
		for _, flag := range b.Flags {
			if flag.Installs && flag.Name != b.Name {
				return fmt.Errorf("the flag --%s names installs, so it must have the name of its back end, %s",
					flag.Name, b.Name)
			}
			flags = append(flags, flag.Name)
		}
		for _, key := range b.RecordKeys() {
			belongsToEngine := isHostField(key.Name) || key.Name == DeviceKey
			defaultKeyIsTaken := b.Keys == nil && slices.Contains(keys, key.Name)
			if belongsToEngine || defaultKeyIsTaken {
				return fmt.Errorf("the back end %s records host.%s, which is taken", b.Name, key.Name)
			}
			keys = append(keys, key.Name)
		}
	}
	if err := checkDistinct("word of `requires`", words); err != nil {
		return err
	}
	return checkDistinct("flag", flags)
}

// checkDistinct refuses a name that is badly spelt or listed twice. kind says what the names are, for the message.
func checkDistinct(kind string, names []string) error {
	for i, name := range names {
		if !dashedWord.MatchString(name) {
			return fmt.Errorf("a back end's %s has lower-case letters, digits and dashes, unlike %q", kind, name)
		}
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("the %s %q is declared twice", kind, name)
		}
	}
	return nil
}

// Find gives the back end with a name, or nil.
func (all Backends) Find(name string) *Backend {
	for _, b := range all {
		if b.Name == name {
			return b
		}
	}
	return nil
}

// Device gives the back end that opens the device, or nil.
func (all Backends) Device() *Backend {
	for _, b := range slices.Backward(all) {
		if b.OpenDevice != nil {
			return b
		}
	}
	return nil
}

// Displaced says why a back end that could open the device is out of use, or gives "".
// A displaced back end is never probed, meets no `requires`, and takes no flag.
func (all Backends) Displaced(b *Backend) string {
	if b.OpenDevice == nil || b == all.Device() {
		return ""
	}
	return fmt.Sprintf("this runner's device is %s, in place of %s", all.Device().DisplayName(), b.DisplayName())
}

// Words lists the words of `requires` and --require.
func (all Backends) Words() []string {
	var words []string
	for _, b := range all {
		for _, offer := range b.AllOffers() {
			words = append(words, offer.Word)
		}
	}
	return words
}

// InstallFlags lists the flags that name installs, in the order of their axes.
func (all Backends) InstallFlags() []Flag {
	return slices.DeleteFunc(all.flags(), func(flag Flag) bool { return !flag.Installs })
}

// PlainFlags lists the other flags, which take one value.
func (all Backends) PlainFlags() []Flag {
	return slices.DeleteFunc(all.flags(), func(flag Flag) bool { return flag.Installs })
}

func (all Backends) flags() []Flag {
	var flags []Flag
	for _, b := range all {
		flags = append(flags, b.Flags...)
	}
	return flags
}

// WithFlag gives the back end that declares a flag, or nil.
func (all Backends) WithFlag(name string) *Backend {
	for _, b := range all {
		if slices.ContainsFunc(b.Flags, func(flag Flag) bool { return flag.Name == name }) {
			return b
		}
	}
	return nil
}
