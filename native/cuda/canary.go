//go:build cuda

package cuda

import "scenariorunner/native/device"

func (g *gpu) RunCanary(tool string) error {
	const bytes, threads = 1024, 64
	return g.borrow(bytes, "run a kernel with a planted bug", func(s device.Span) error {
		f, err := g.loadKernel(kernelName{"canary", tool})
		if err != nil {
			return err
		}
		return launch(f, linear(1, threads), g.stream, s.Address)
	})
}
