package console

import (
	"fmt"
	"strings"
	"time"
)

// redrawInterval is how often the progress line is brought up to date.
const redrawInterval = 200 * time.Millisecond

// redrawProgress runs on the timer, and sets the timer again unless the console has finished.
func (c *Console) redrawProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.redrawTimer == nil {
		return
	}
	c.screen.status = progress(int(c.done.Load()), c.options.Total, c.failed, time.Since(c.started))
	c.screen.flush()
	c.redrawTimer.Reset(redrawInterval)
}

// progress gives the live line. Its estimate assumes that the remaining cases are like the finished cases.
func progress(done, total, failed int, elapsed time.Duration) string {
	const barWidth = 20
	total = max(total, done, 1)
	filled := barWidth * done / total
	bar := strings.Repeat("=", filled) + strings.Repeat(" ", barWidth-filled)
	line := fmt.Sprintf("[%s] %d/%d", bar, done, total)
	if failed > 0 {
		line += fmt.Sprintf(", %d failed", failed)
	}
	line += ", " + elapsed.Truncate(time.Second).String()
	if 0 < done && done < total {
		left := time.Duration(float64(elapsed) / float64(done) * float64(total-done))
		line += ", about " + max(left.Round(time.Second), time.Second).String() + " left"
	}
	return line
}
