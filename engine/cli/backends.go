package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/source"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
)

// backends holds the flags that choose the libraries.
type backends struct {
	device, gdr, gdrLib string
	require             []string

	// required is set by parse.
	required ops.Need
	// remote says that some process is started by a launcher.
	remote bool
	// untuned is as in [ops.Settings].
	untuned bool
	all     *pflag.FlagSet
}

func (b *backends) define(flags *pflag.FlagSet) {
	b.all = flags
	flags.StringVar(&b.device, "device", ops.Auto, "the device: `auto`, cuda or emulated")
	flags.StringVar(&b.gdr, "gdr", ops.Auto, "GDRCopy: `auto`, real or emulated")
	flags.StringVar(&b.gdrLib, "gdr-lib", "", "load GDRCopy from this `FILE`")
	flags.StringSliceVar(&b.require, "require", nil, "exit 3 unless the machine really has all of a `LIST` of ucx, ucx-cuda, cuda, gdr")
}

func oneOf(flag string, text *string, words ...string) error {
	if *text = strings.ToLower(strings.TrimSpace(*text)); slices.Contains(words, *text) {
		return nil
	}
	return fmt.Errorf("--%s has no value %q%s", flag, *text, source.Suggest(*text, words))
}

func (b *backends) parse() error {
	requirements, _ := form.Requirement("").Words()
	err := cmp.Or(oneOf("device", &b.device, ops.Auto, ops.CUDA, ops.Emulated), oneOf("gdr", &b.gdr, ops.Auto, ops.Real, ops.Emulated))
	for i := range b.require {
		err = cmp.Or(err, oneOf("require", &b.require[i], requirements...))
		b.required |= form.Requirement(b.require[i]).Need()
	}
	if b.gdrLib != "" && b.gdr == ops.Emulated {
		return fmt.Errorf("--gdr emulated loads no library, so --gdr-lib has no use")
	}
	return err
}

// surveys gives a survey for each UCX install, or one for the default. Paths become absolute, since a launcher may change folder.
func (b *backends) surveys(p Program, installs []string, pool *worker.Pool) (surveys []ops.Survey) {
	absolute := func(path string) string {
		if full, err := filepath.Abs(path); err == nil && path != "" {
			return full
		}
		return path
	}
	if len(installs) == 0 {
		installs = []string{""}
	}
	trust, _ := b.all.GetBool("trust")
	for _, install := range installs {
		settings := ops.Settings{Device: b.device, GDR: b.gdr, GDRLib: absolute(b.gdrLib), UCX: absolute(install), Remote: b.remote, Trust: trust, Untuned: b.untuned}
		surveys = append(surveys, p.Platform.Survey(settings, pool.Probe))
	}
	return surveys
}

// concerns gives what the flags alone ask to be looked at: what is required, and a UCX that is named.
func (b *backends) concerns(installs []string) ops.Need {
	if len(installs) > 0 {
		return b.required | ops.NeedUCX
	}
	return b.required
}

// insist gives an error unless every survey has what the flags require, and
// nothing that the cases concern is broken.
func (b *backends) insist(surveys []ops.Survey, concerns ops.Need) error {
	for _, survey := range surveys {
		demand := func(flag string, need ops.Need) error {
			_, lacking, err := survey.Meet(need)
			if err == nil && lacking != "" && flag != "" {
				err = fmt.Errorf("%s: %s", flag, lacking)
			}
			return err
		}
		err := demand("", concerns)
		if b.device == ops.CUDA {
			err = cmp.Or(err, demand("--device cuda", ops.NeedRealDevice))
		}
		for _, word := range b.require {
			err = cmp.Or(err, demand("--require "+word, form.Requirement(word).Need()))
		}
		if err != nil {
			return &exit{exitMissing, err}
		}
	}
	return nil
}

// everything asks a survey for a machine's whole record.
const everything = ops.NeedUCX | ops.NeedUCXCUDA | ops.NeedDevice | ops.NeedGDR

// hostRecord gives the machine's record, as far as it can be had. With several installs, it lists them all.
func hostRecord(surveys []ops.Survey, concerns ops.Need) ops.Host {
	// What the run depends on has been insisted on. A fault in anything else only leaves a gap.
	host, _ := surveys[0].Host(concerns)
	host.Runner = versionText()
	for _, survey := range surveys[1:] {
		other, _ := survey.Host(concerns)
		host.UCX, host.UCXPath = host.UCX+", "+other.UCX, host.UCXPath+", "+other.UCXPath
		host.UCXTransports = slices.DeleteFunc(slices.Clone(host.UCXTransports), func(name string) bool { return !slices.Contains(other.UCXTransports, name) })
		host.UCXCUDA = host.UCXCUDA && other.UCXCUDA
		known := func(f ops.ConfigFile) bool {
			return slices.ContainsFunc(host.Config, func(g ops.ConfigFile) bool { return f.Path == g.Path })
		}
		host.Config = append(slices.DeleteFunc(slices.Clone(other.Config), known), host.Config...)
	}
	return host
}
