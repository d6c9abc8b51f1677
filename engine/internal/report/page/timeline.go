package page

import (
	"fmt"
	"strings"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/report/page/lanes"
	"scenariorunner/engine/internal/results"
)

// timelineRoom bounds the bytes of the leading timelines, and separately of the others.
// A timeline may take 40 KB, and thousands of cases may have a timeline.
const timelineRoom = 1 << 20

// noRoomForTimeline is the number of a timeline that the page leaves out.
const noRoomForTimeline = -1

// timelines holds the drawn timelines of the page's cases. The script copies them into the cases' accounts.
type timelines struct {
	sizes describe.Sizes
	count int
	// leading holds the timeline of the first case of each kind of failure, which also shows without scripts.
	// Those have their own room, which the others cannot use up.
	leading, others strings.Builder
}

// add draws a case's timeline, and gives its number. That is 0 for a case without steps.
// leads says that the case is the first of its kind of failure.
func (t *timelines) add(c *results.Case, leads bool) int {
	if len(c.Steps) == 0 {
		return 0
	}
	store := &t.others
	if leads {
		store = &t.leading
	}
	if store.Len() >= timelineRoom {
		return noRoomForTimeline
	}
	drawing := lanes.Draw(c)
	if drawing == "" {
		return noRoomForTimeline
	}

	t.count++
	if !leads {
		fmt.Fprintf(store, "<template data-timeline=\"%d\">%s</template>\n", t.count, drawing)
		return t.count
	}
	startsOpen := ""
	if store.Len() == 0 {
		startsOpen = " open"
	}
	title := lanes.Escape(t.sizes.InIDs(describe.Title(c)))
	const format = "<details data-timeline=\"%d\"%s><summary>%s</summary>%s</details>\n"
	fmt.Fprintf(store, format, t.count, startsOpen, title, drawing)
	return t.count
}

// markup gives the element that holds all timelines.
func (t *timelines) markup() string {
	heading := ""
	if t.leading.Len() > 0 {
		heading = "<h2>Timelines</h2>\n"
	}
	return `<aside id="timelines">` + heading + t.leading.String() + t.others.String() + "</aside>"
}
