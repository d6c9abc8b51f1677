package console

import (
	"fmt"
	"strings"
	"time"
)

// redraw is how often the progress line is brought up to date.
const redraw = 200 * time.Millisecond

func (c *Console) tick() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ticker == nil {
		return
	}
	c.screen.status = progress(int(c.done.Load()), c.options.Total, c.failed, time.Since(c.started))
	c.screen.flush()
	c.ticker.Reset(redraw)
}

// progress gives the live line. Its estimate takes the cases to come to be like those so far.
func progress(done, total, failed int, elapsed time.Duration) string {
	const barWidth = 20
	total = max(total, done, 1)
	filled := barWidth * done / total
	line := fmt.Sprintf("[%s%s] %d/%d", strings.Repeat("=", filled), strings.Repeat(" ", barWidth-filled), done, total)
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
