package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

func doctorCommand() command {
	return command{
		name: "doctor", summary: "Says what this machine offers, and how to get the rest.",
		examples: "runner doctor\nrunner doctor --ucx /opt/ucx --require ucx-cuda",
		define: func(p Program, flags *pflag.FlagSet) func([]string) error {
			var b backends
			b.define(flags)
			installs := flags.StringArray("ucx", nil, "look at the UCX installed under `DIR`")
			flags.Bool("trust", false, "apply the current folder's ucx.conf whole")
			return func([]string) error {
				if err := b.parse(); err != nil {
					return err
				}
				ctx, stop := interruptible()
				defer stop()
				pool := worker.NewPool(ctx, p.workerProgram())
				defer pool.Close()
				surveys := b.surveys(p, *installs, pool)
				var pages []string
				for _, survey := range surveys {
					pages = append(pages, diagnose(survey))
				}
				if err := printText(console.Text(strings.Join(pages, "\n"))); err != nil {
					return err
				}
				return b.insist(surveys, everything)
			}
		},
	}
}

func diagnose(survey ops.Survey) string {
	host := hostRecord([]ops.Survey{survey}, everything)
	var text strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&text, "%-10s %s\n", label, strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n           "))
	}
	// offer says what the machine has for a need, or why it has not and what happens then.
	offer := func(label string, need ops.Need, has, without string) {
		switch _, lacking, err := survey.Meet(need); {
		case err != nil:
			line(label, "BROKEN: %v", err)
		case lacking != "":
			line(label, "no: %s\n%s", lacking, without)
		default:
			line(label, "%s", has)
		}
	}
	gib := func(bytes int64) float64 { return float64(bytes) / (1 << 30) }
	line("runner", "%s", host.Runner)
	line("machine", "%s\n%s, %s, %.1f GiB", host.OS, host.CPU, describe.Count(host.Cores, "core"), gib(host.Memory))
	offer("ucx", ops.NeedUCX, fmt.Sprintf("%s at %s\ntransports: %s", host.UCX, host.UCXPath, strings.Join(host.UCXTransports, ", ")),
		"Cases that use UCX are skipped.")
	if finder, ok := survey.(ops.ObstacleFinder); ok {
		for _, obstacle := range finder.Obstacles() {
			line("obstacle", "%s", obstacle)
		}
	}
	offer("cuda", ops.NeedRealDevice, fmt.Sprintf("%d × %s, %.0f GiB, driver %s", host.GPUs, host.GPU, gib(host.GPUMemory), host.Driver),
		"The device is emulated. For real results, run on an NVIDIA GPU after `make cuda`.")
	offer("ucx-cuda", ops.NeedUCXCUDA|ops.NeedRealDevice, "yes", "Only host and emulated memory can be sent.")
	withoutGDR := "GDR cases are skipped; --gdr emulated runs them on a stand-in."
	if host.GDR == ops.Emulated {
		withoutGDR = "GDR is emulated. The real one needs a GPU, libgdrapi and the gdrdrv module."
	}
	offer("gdr", ops.NeedRealGDR|ops.NeedRealDevice, host.GDRCopy, withoutGDR)
	line("limits", "%s", host.Limits())
	for _, file := range host.Config {
		line("config", "%s", file)
	}
	label := "variables"
	for _, name := range slices.Sorted(maps.Keys(host.Env)) {
		line(label, "%s=%s", name, host.Env[name])
		label = ""
	}
	return text.String()
}
