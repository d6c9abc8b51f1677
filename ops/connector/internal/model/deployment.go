package model

import (
	"cmp"
	"encoding/json"
	"maps"
	"strconv"
	"strings"
	"time"
)

// The values of the setting MODEL. Without it, all layers have full attention.
const (
	mla             = "mla"
	windowed        = "window"
	fullAndWindowed = "full+window"
	fullAndMamba1   = "full+mamba1"
	fullAndMamba2   = "full+mamba2"
)

// shortExpiry replaces the stack's default timeouts in a case that may have to wait for a request to expire.
const shortExpiry = 4 * time.Second

// deployment is a model and the instances that serve it, as they follow from a program's settings.
type deployment struct {
	program
	layers  int
	seqLens []int
	// parts has the caches that each rank holds. The first is always a group of attention layers.
	parts     []part
	instances []*instance
	options   map[string]any
	// expiry is 0 for the stack's default timeouts.
	expiry time.Duration
}

// part is one group of layers, or one part of a Mamba state.
type part struct {
	// name tells the parts of a hybrid model apart.
	name                    string
	heads, planes, headSize int
	dtype                   string
	// window is 0 for layers that keep all tokens.
	window  int
	isState bool
}

// instance is a prefill or decode server.
type instance struct {
	role string
	// name starts the names of its processes.
	name           string
	tp, pp         int
	tokensPerBlock int
	layout         []string
	// spareBlocks counts the blocks that no sequence has, so that a stray write shows.
	spareBlocks int
}

func (in *instance) ranks() int { return in.tp * in.pp }

func (in *instance) proc(rank int) string { return in.name + strconv.Itoa(rank) }

func newDeployment(p program) *deployment {
	s := p.settings
	d := &deployment{program: p, layers: s.number(layerCount, 2), options: map[string]any{}}

	// Sequence lengths are measured in the larger of the two sides' blocks.
	// The unit is at least 16 tokens, since blocks of one token would give very short sequences.
	const smallestUnit = 16
	block := s.number(blockSize, p.Stack.TokensPerBlock)
	factors := parsePair(s[blockSizeFactors])
	unit := max(block*factors[prefill], block*factors[decode], smallestUnit)
	for _, length := range p.lengths {
		d.seqLens = append(d.seqLens, tokensOf(length, unit))
	}
	// A real sliding window is a round number, and includes the token that is being computed.
	// The cache does not hold that token yet, so its window is one less.
	d.parts = partsOf(s, p.windowBlocks*max(block, smallestUnit)-1)

	// A hybrid model's tables are written out, so they would grow too long.
	if s.hasAny(longPrompt) && !d.isHybrid() {
		const moreTokens = 8192
		d.seqLens[0] += moreTokens
	}

	d.instances = []*instance{d.newInstance(prefill, block), d.newInstance(decode, block)}
	if role := s[secondInstance]; role != "" {
		// The second instance has one rank and the base block size. So it may differ from the first of its role.
		second := d.newInstance(role, block)
		second.name = "second_" + role
		second.tp = 1
		second.pp = 1
		second.tokensPerBlock = block
		d.instances = append(d.instances, second)
	}

	maps.Copy(d.options, p.Options)
	for option := range p.Stack.OtherOptions {
		if value := s[strings.ToUpper(option)]; value != "" {
			d.options[option] = json.RawMessage(value)
		}
	}
	if s.hasAny(expiring, prefillAborts, decodeAborts, prefillRestarts, decodeRestarts) {
		d.expiry = shortExpiry
	}
	return d
}

// tokensOf turns a length in sixteenths of a block into tokens. Whatever the block size, a remainder of 1/16
// means one token past a block's end, and 15/16 means one token short of it.
func tokensOf(sixteenths, block int) int {
	whole := sixteenths / 16 * block
	switch rest := sixteenths % 16; rest {
	case 1:
		return whole + 1
	case 15:
		return whole + block - 1
	default:
		return whole + rest*block/16
	}
}

func partsOf(s settings, window int) []part {
	full := part{heads: s.number(headCount, 4), planes: 2, headSize: 32, dtype: cmp.Or(s[cacheDType], "fp16")}
	sliding := full
	sliding.window = window
	// A row of the convolution holds 3 inputs for each channel.
	state := func(name string, headSize int) part {
		return part{name: name, heads: 4, planes: 1, headSize: headSize, dtype: "bf16", isState: true}
	}

	switch s[modelKind] {
	case mla:
		return []part{{heads: 1, planes: 1, headSize: 576, dtype: full.dtype}}
	case windowed:
		return []part{sliding}
	case fullAndWindowed:
		sliding.name = "window"
		return []part{full, sliding}
	case fullAndMamba1:
		return []part{full, state("x", 12), state("ssm", 32)}
	case fullAndMamba2:
		return []part{full, state("x", 12), state("b", 24), state("c", 24), state("ssm", 32)}
	}
	return []part{full}
}

func (d *deployment) newInstance(role string, block int) *instance {
	const mostRanks = 4
	s := d.settings
	in := &instance{
		role:           role,
		name:           role,
		pp:             parsePair(s[pipelineParallel])[role],
		tokensPerBlock: block * parsePair(s[blockSizeFactors])[role],
		layout:         d.Stack.Layout,
		spareBlocks:    4,
	}
	in.tp = min(parsePair(s[tensorParallel])[role], mostRanks/in.pp)

	ownLayout := map[string]string{prefill: prefillLayout, decode: decodeLayout}[role]
	if name := cmp.Or(s[ownLayout], s[bothLayouts]); name != "" {
		in.layout = d.Stack.OtherLayouts[name]
	}
	if s[largerPool] == role {
		in.spareBlocks = 13
	}
	return in
}

// isDefault reports whether the deployment has the stack's default settings, which it must not refuse.
func (d *deployment) isDefault() bool {
	for _, kind := range d.deploymentKinds() {
		if d.settings.hasAny(kind.name) {
			return false
		}
	}
	return true
}

func (d *deployment) isHybrid() bool { return len(d.parts) > 1 }

// blocksOfSequences counts the blocks that the sequences take in one group of layers.
// It gives the most that any instance needs, so that only LARGER_POOL makes the instances' pools differ.
func (d *deployment) blocksOfSequences() int {
	most := 0
	for _, in := range d.instances {
		blocks := 0
		for _, tokens := range d.seqLens {
			blocks += in.blocksFor(tokens)
		}
		most = max(most, blocks)
	}
	return most
}

func (in *instance) blocksFor(tokens int) int {
	return (tokens + in.tokensPerBlock - 1) / in.tokensPerBlock
}

// bytesOfBlock gives the size of a part's block, in one layer on one rank.
func (in *instance) bytesOfBlock(p part) int {
	elements := p.planes * max(1, p.heads/in.tp) * p.headSize
	if !p.isState {
		elements *= in.tokensPerBlock
	}
	if p.dtype == "fp8_e4m3" {
		return elements
	}
	return 2 * elements
}
