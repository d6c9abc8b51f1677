package kv

import (
	"fmt"

	"scenariorunner/ops"
)

// shard is a rank's place among those that split a model.
type shard struct {
	TP   int64 `arg:"tp" default:"1" min:"1" max:"65535" help:"The parts into which the heads are split. With more parts than heads, each head is held by tp / heads neighbours."`
	PP   int64 `arg:"pp" default:"1" min:"1" max:"65535" help:"The stages into which the layers are split. The first layers % pp hold one more."`
	Rank int64 `arg:"rank" default:"0" help:"This rank, from 0: it is stage div(rank, tp) and part rank % tp."`
}

// share is the heads or the layers that a rank holds: Count of the model's Total, from First on.
type share struct{ First, Count, Total int64 }

func (s shard) split(layers, heads int64) (ownLayers, ownHeads share, err error) {
	switch {
	case s.Rank >= s.TP*s.PP:
		err = ops.Mistakef("shard", "there is no rank %d among %d (tp × pp), counted from 0", s.Rank, s.TP*s.PP)
	case s.PP > layers:
		err = ops.Mistakef("shard", "pp is %d, and the model has only %d layers", s.PP, layers)
	case max(heads, s.TP)%min(heads, s.TP) != 0:
		err = ops.Mistakef("shard", "%d heads do not split evenly into %d parts: one of heads and tp must divide the other", heads, s.TP)
	}
	stage, part := s.Rank/s.TP, s.Rank%s.TP
	start := func(stage int64) int64 { return stage*(layers/s.PP) + min(stage, layers%s.PP) }
	return share{start(stage), start(stage+1) - start(stage), layers}, share{part * heads / s.TP, max(1, heads/s.TP), heads}, err
}

func (s share) holds(n int64) bool { return s.First <= n && n < s.First+s.Count }

// common gives what both hold.
func (s share) common(other share) share {
	first := max(s.First, other.First)
	return share{first, max(0, min(s.First+s.Count, other.First+other.Count)-first), s.Total}
}

// spell names the share, as in "8 heads" or "heads 4 to 7 of 8".
func (s share) spell(noun string) string {
	switch s.Count {
	case s.Total:
		return fmt.Sprintf("%d %ss", s.Total, noun)
	case 1:
		return fmt.Sprintf("%s %d of %d", noun, s.First, s.Total)
	}
	return fmt.Sprintf("%ss %d to %d of %d", noun, s.First, s.First+s.Count-1, s.Total)
}
