package console

import (
	"sync"
	"time"
)

// logInterval is how often a log gets a line of progress.
const logInterval = 30 * time.Second

// Watch shows a line of ASCII as it changes, until stop is called: in place on a terminal, and now and then in a log.
func (c *Console) Watch(line func() string) (stop func()) {
	interval, show := logInterval, func(text string) { c.screen.line(span{dim, text}) }
	if c.screen.terminal != nil {
		interval, show = redraw, func(text string) { c.screen.status = text }
	}
	ticker, done := time.NewTicker(interval), make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for !c.options.Quiet {
			select {
			case <-done:
				return
			case <-ticker.C:
				text := line()
				c.print(func() { show(text) })
			}
		}
	})
	return func() {
		ticker.Stop()
		close(done)
		watching.Wait()
		c.print(func() { c.screen.status = "" })
	}
}
