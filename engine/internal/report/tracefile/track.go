package tracefile

import (
	"fmt"
	"strings"

	"scenariorunner/engine/internal/results"
)

// track is a thread in the trace. Steps on one track must not overlap, since a viewer would draw them as nested.
type track struct {
	number int
	// busyUntilUS is the end of the track's last step.
	busyUntilUS float64
}

// takeTrack gives the number of a process's first track that is free for a step, and marks that track as busy.
// Only parallel steps that leave their process free, such as sleep, need a second track.
func (c *Case) takeTrack(process string, s *results.Step) int {
	tracks := c.processTracks[process]
	for i := range tracks {
		if tracks[i].busyUntilUS <= s.StartUS {
			tracks[i].busyUntilUS = s.EndUS()
			return tracks[i].number
		}
	}
	name := process
	if len(tracks) > 0 {
		name = fmt.Sprintf("%s (%d)", process, len(tracks)+1)
	}
	added := track{number: c.newTrack(name), busyUntilUS: s.EndUS()}
	c.processTracks[process] = append(tracks, added)
	return added.number
}

// firstTrack gives the number of the track that has the process's own name.
func (c *Case) firstTrack(process string) int {
	if c.processTracks[process] == nil {
		c.processTracks[process] = []track{{number: c.newTrack(process)}}
	}
	return c.processTracks[process][0].number
}

// blockTrack gives the number of the track for a lane's blocks. A lane is a parallel item, or "" for the case itself.
// One track is enough, since the blocks of a lane overlap only if they are nested.
func (c *Case) blockTrack(lane string) int {
	if c.blockTracks[lane] == 0 {
		name := "(case)"
		if lane != "" {
			name = "(parallel item " + strings.TrimSuffix(lane, "/") + ")"
		}
		c.blockTracks[lane] = c.newTrack(name)
	}
	return c.blockTracks[lane]
}

func (c *Case) newTrack(name string) int {
	c.tracks++
	c.write(event{Name: "thread_name", Phase: metadata, Track: c.tracks, Args: details{Name: name}})
	return c.tracks
}
