package kv

import (
	"fmt"

	"scenariorunner/ops"
)

// shard is a rank's place among those that split a model.
type shard struct {
	TP   int64 `arg:"tp" default:"1" min:"1" max:"65535" help:"The tensor-parallel size. With more ranks than heads, each head is replicated on tp / heads neighbouring ranks."`
	PP   int64 `arg:"pp" default:"1" min:"1" max:"65535" help:"The pipeline-parallel size. If the layers do not divide evenly, the first stages hold one more layer each."`
	Rank int64 `arg:"rank" default:"0" help:"The global rank, from 0. Its PP stage is div(rank, tp), and its TP rank is rank % tp."`
}

// share is the heads or the layers that a rank holds: Count of the model's Total, from First on.
type share struct{ First, Count, Total int64 }

// split gives the rank's share of a model's layers and heads.
func (s shard) split(layers, heads int64) (ownLayers, ownHeads share, err error) {
	if err := s.check(layers, heads); err != nil {
		return share{}, share{}, err
	}
	// The first layers % PP stages hold one layer more than the others.
	firstLayer := func(stage int64) int64 { return stage*(layers/s.PP) + min(stage, layers%s.PP) }
	stage := s.Rank / s.TP
	ownLayers = share{First: firstLayer(stage), Count: firstLayer(stage+1) - firstLayer(stage), Total: layers}

	// With more parts than heads, neighbouring parts hold the same head.
	part := s.Rank % s.TP
	ownHeads = share{First: part * heads / s.TP, Count: max(1, heads/s.TP), Total: heads}
	return ownLayers, ownHeads, nil
}

// check refuses a rank that does not exist, and a split that the model does not allow.
func (s shard) check(layers, heads int64) error {
	switch {
	case s.Rank >= s.TP*s.PP:
		return ops.Mistakef("shard", "there is no rank %d among %d (tp × pp), counted from 0", s.Rank, s.TP*s.PP)
	case s.PP > layers:
		return ops.Mistakef("shard", "pp is %d, and the model has only %d layers", s.PP, layers)
	case heads%s.TP != 0 && s.TP%heads != 0:
		return ops.Mistakef("shard",
			"%d heads do not split evenly into %d parts: one of heads and tp must divide the other", heads, s.TP)
	}
	return nil
}

func (s share) holds(n int64) bool { return s.First <= n && n < s.First+s.Count }

// common gives the heads or the layers that both shares hold.
func (s share) common(other share) share {
	first := max(s.First, other.First)
	end := min(s.First+s.Count, other.First+other.Count)
	return share{First: first, Count: max(0, end-first), Total: s.Total}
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
