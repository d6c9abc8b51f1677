package console

import (
	"sync"
	"time"
)

// logInterval is how often a log gets a line of progress.
const logInterval = 30 * time.Second

// Watch shows a line of ASCII as it changes, until stop is called: in place on a terminal, and now and then in a log.
func (c *Console) Watch(line func() string) (stop func()) {
	stopped := make(chan struct{})
	var watching sync.WaitGroup
	if !c.options.Quiet {
		watching.Go(func() { c.watchUntil(stopped, line) })
	}
	return func() {
		close(stopped)
		watching.Wait()
		c.print(func() { c.screen.status = "" })
	}
}

func (c *Console) watchUntil(stopped <-chan struct{}, line func() string) {
	interval := logInterval
	show := func(text string) { c.screen.line(span{dim, text}) }
	if c.screen.terminal != nil {
		interval = redrawInterval
		show = func(text string) { c.screen.status = text }
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-stopped:
			return
		case <-ticker.C:
			text := line() // The caller's code runs outside the console's lock.
			c.print(func() { show(text) })
		}
	}
}
