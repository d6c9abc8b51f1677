package backends

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// standard lists the back ends that come with every [ops.Platform], which probes for them and readies their workers.
var standard = List{ucxBackend, deviceBackend, gdrBackend}

// Starter is the scenario that `runner new` writes.
//
//go:embed starter.yaml
var Starter string

var ucxBackend = &ops.Backend{
	Name: "ucx", Title: "UCX", Prefix: "UCX_",
	Offers: []ops.Offer{
		{Word: "ucx", Needs: ops.NeedUCX, Describe: func(h ops.Host) (string, string) {
			return fmt.Sprintf("%s at %s\ntransports: %s", h.UCX, h.UCXPath, strings.Join(h.UCXTransports, ", ")), "Cases that use UCX are skipped."
		}},
		{Word: "ucx-cuda", Needs: ops.NeedUCX | ops.NeedUCXCUDA | ops.NeedRealDevice, Describe: func(ops.Host) (string, string) {
			return "yes", "Only host and emulated memory can be sent."
		}},
	},
	Start: func(s ops.Settings, tunable func(name, value string) bool) {
		if !s.Trust {
			ucx.Rules.Allowed = tunable
		}
		if s.Untuned {
			ucx.Rules.Hidden = tunable
		}
		ucx.Confine(ucx.Situation{Remote: s.Remote, Links: s.Links(), Trusted: s.Trust, Prefix: s.UCX})
	},
	Loaded:  ucx.Loaded,
	Warning: regexp.MustCompile(`(?m)^.*?(?:\bWARN\b[ :]*(.+)|\bUC[XM] +((?:ERROR|FATAL) .+))$`),
	Fatal:   regexp.MustCompile(`^uc[sm]_(?:fatal_error|handle_error|error_|debug_handle_error|log_(?:fatal_error|dispatch)|empty_function_(?:do_assert|fatal))|^__ucm_log$`),
}

var deviceBackend = &ops.Backend{
	Name: "cuda", Title: "CUDA", Prefix: "CUDA_",
	Flags: []ops.Flag{{
		Name: "device", Help: "the device: `auto`, cuda or emulated",
		Words: []string{ops.Auto, ops.CUDA, ops.Emulated}, Requires: map[string]string{ops.CUDA: "cuda"}, Replayed: []string{ops.Emulated},
	}},
	Offers: []ops.Offer{{Word: "cuda", Needs: ops.NeedRealDevice, Describe: func(h ops.Host) (string, string) {
		return fmt.Sprintf("%d × %s, %.0f GiB, driver %s", h.GPUs, h.GPU, gibibytes(h.GPUMemory), h.Driver),
			"The device is emulated. For real results, run on an NVIDIA GPU after `make cuda`."
	}}},
}

var gdrBackend = &ops.Backend{
	Name: "gdr", Title: "GDRCopy", Prefix: "GDRCOPY_",
	Flags: []ops.Flag{
		{Name: "gdr", Help: "GDRCopy: `auto`, real or emulated", Words: []string{ops.Auto, ops.Real, ops.Emulated}, Replayed: []string{ops.Emulated}},
		{Name: "gdr-lib", Help: "load GDRCopy from this `FILE`", Path: true},
	},
	CheckFlags: func(s ops.Settings) error {
		if s.GDRLib != "" && s.GDR == ops.Emulated {
			return errors.New("--gdr emulated loads no library, so --gdr-lib has no use")
		}
		return nil
	},
	Offers: []ops.Offer{{Word: "gdr", Needs: ops.NeedRealGDR | ops.NeedRealDevice, Describe: func(h ops.Host) (string, string) {
		if h.GDR == ops.Emulated {
			return h.GDRCopy, "GDR is emulated. The real one needs a GPU, libgdrapi and the gdrdrv module."
		}
		return h.GDRCopy, "GDR cases are skipped; --gdr emulated runs them on a stand-in."
	}}},
}

func title(b *ops.Backend) string { return cmp.Or(b.Title, b.Name) }

func gibibytes(bytes int64) float64 { return float64(bytes) / (1 << 30) }
