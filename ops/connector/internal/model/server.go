package model

import (
	"fmt"
	"slices"
	"strconv"
)

// server is one run of an instance, from connector.open until it ends. A restart makes a new server.
// Its methods write the steps that make, fill and check its caches.
type server struct {
	*instance
	*deployment
	script *script
	// handle names the result of connector.open.
	handle string
	// caches names the cache of each part, or the list of them if there are several ranks.
	caches []string
	// bystanders names a cache of the pages that no request has, if the parts share their pages.
	bystanders string
	// views has, for some sequences, the names of caches that hold only that sequence and lie over the same pools.
	views map[int][]string
}

// bystandersModel fills the pages that no request has. No request's rows have that model.
const bystandersModel = 9

// open makes an instance's caches, and starts its connector. Prefill's caches get the rows of a model.
func (d *deployment) open(s *script, in *instance, model int) *server {
	v := &server{instance: in, deployment: d, script: s, views: map[int][]string{}}
	places := v.placeParts()
	var groups, states []string
	for i, p := range d.parts {
		stem := in.name + "_cache"
		if p.name != "" {
			stem = in.name + "_" + p.name
		}
		name := s.newName(stem)
		fill := entryIf(in.role == prefill, "fill", modelOf(model+i))
		v.onEachRank("kv.cache", slices.Concat(v.shapeOf(i, v.lengthsOf(p)), places[i], []string{fill}), name)
		v.caches = append(v.caches, name)
		if p.isState {
			states = append(states, name)
		} else if i > 0 {
			groups = append(groups, name)
		}
	}

	v.handle = s.newName(in.name + "_instance")
	s.add("connector.open", []string{
		entry("adapter", literal(d.Adapter)),
		entryIf(len(d.options) > 0, "options", literal(d.options)),
		entry("role", in.role),
		entry("caches", v.caches[0]),
		entryIf(groups != nil, "groups", v.listsOf(groups)),
		entryIf(states != nil, "states", v.listsOf(states)),
		entryIf(d.expiry > 0, "expiry", d.expiry),
		entryIf(!d.isDefault(), "if_refused", "skip"),
	}, "timeout: 2m", entry("as", v.handle))
	return v
}

// listsOf spells a list that has, for each name, the list of its caches on all ranks.
func (v *server) listsOf(names []string) string {
	lists := slices.Clone(names)
	if v.ranks() == 1 {
		for i, name := range names {
			lists[i] = list(name)
		}
	}
	return list(lists...)
}

func modelOf(number int) string { return fmt.Sprintf("{model: %d}", number) }

// lengthsOf gives the sequences of a part's cache. A state has one token for each.
func (d *deployment) lengthsOf(p part) []int {
	if p.isState {
		return slices.Repeat([]int{1}, len(d.seqLens))
	}
	return d.seqLens
}

// shapeOf gives the arguments of kv.cache that say how a part's rows lie in its pools.
func (v *server) shapeOf(index int, lengths []int) []string {
	p := v.parts[index]
	shape := []string{
		entry("seq_lens", list(lengths...)),
		entry("layers", v.layers),
		entry("heads", p.heads),
		entryIf(p.planes != 2, "planes", p.planes),
		entry("head_size", p.headSize),
		entryIf(p.dtype != "fp16", "dtype", p.dtype),
		entryIf(p.window > 0, "window", p.window),
		entryIf(v.ranks() > 1, "shard", fmt.Sprintf("{tp: %d, pp: %d, rank: $(rank)}", v.tp, v.pp)),
		entry("pool_blocks", v.poolBlocks()),
	}
	if p.isState {
		// A page is one block of one layer, whichever of those two axes comes first.
		outer, inner := "layer", "block"
		if v.Stack.SharedPages && v.layout[0] == "block" {
			outer, inner = inner, outer
		}
		padding := v.pageOf(index).bytes - v.bytesOfBlock(p)
		return append(shape,
			"tokens_per_block: 1",
			entry("layout", list(outer, inner, "head", "token", "plane")),
			entryIf(padding > 0, "padding", fmt.Sprintf("{%s: %d}", inner, padding)))
	}
	return append(shape,
		entry("tokens_per_block", v.tokensPerBlock),
		entry("layout", list(v.layout...)),
		entryIf(len(v.Stack.Separate) > 0, "separate", list(v.layout[:len(v.Stack.Separate)]...)))
}

// onEachRank writes a step that makes something in each rank's process.
func (v *server) onEachRank(op string, arguments []string, as string) {
	proc := v.proc(0)
	if v.ranks() > 1 {
		proc = v.name + "$(rank)"
	}
	v.script.add(op, arguments, v.eachRank(), entry("proc", proc), entry("as", as))
}

// eachRank gives the key that repeats a step for each rank, or "" if there is only one.
func (v *server) eachRank() string {
	return entryIf(v.ranks() > 1, "each", fmt.Sprintf("{rank: $(0..%d)}", v.ranks()-1))
}

// ofRank spells the rank's own item of a result of onEachRank, or a field of that, such as ".pools".
func (v *server) ofRank(name, field string) string {
	if v.ranks() == 1 {
		return name + field
	}
	return strconv.Quote(name + "[rank]" + field)
}

// cachesOf names a view of each part's cache that holds only this sequence. It makes the views on first use.
func (v *server) cachesOf(seq int) []string {
	if len(v.seqLens) == 1 {
		return v.caches
	}
	if v.views[seq] == nil {
		for i, p := range v.parts {
			lengths := make([]int, len(v.seqLens))
			lengths[seq] = v.lengthsOf(p)[seq]
			whole := v.caches[i]
			place := []string{
				entry("over", v.ofRank(whole, ".pools")),
				entry("blocks", v.ofRank(whole, "")),
				"fill: none",
			}
			name := v.script.newName(fmt.Sprintf("%s_seq%d", whole, seq))
			v.onEachRank("kv.cache", slices.Concat(v.shapeOf(i, lengths), place), name)
			v.views[seq] = append(v.views[seq], name)
		}
	}
	return v.views[seq]
}

// fill overwrites caches, as another request would. Part i gets the pattern model+i.
// The steps run only if condition, an expression, holds or is "".
func (v *server) fill(caches []string, model int, condition string) {
	for i, name := range caches {
		arguments := []string{entry("cache", v.ofRank(name, "")), entry("fill", modelOf(model+i))}
		v.script.add("kv.fill", arguments, entryIf(condition != "", "if", condition), v.eachRank())
	}
}

// check compares caches with the patterns that fill writes for this model. rule becomes the steps' name.
func (v *server) check(caches []string, model int, condition, rule string) {
	for i, name := range caches {
		arguments := []string{entry("actual", v.ofRank(name, "")), entry("expected", modelOf(model+i))}
		v.script.add("compare", arguments, entry("name", rule), entryIf(condition != "", "if", condition), v.eachRank())
	}
}

// checkWhole checks every sequence, and every block that no sequence has.
func (v *server) checkWhole(model int, rule string) {
	v.check(v.caches, model, "", rule)
	if v.bystanders != "" {
		v.check([]string{v.bystanders}, bystandersModel, "", "the pages of other requests are as they were")
	}
}

// copyPrefix gives decode the first tokens of a sequence, as an earlier request would have.
func copyPrefix(from, to *server, seq, tokens int) {
	s := from.script
	for i, p := range from.parts {
		if p.isState {
			continue
		}
		name := s.newName("prefix")
		rows := []string{entry("seqs", list(seq)), fmt.Sprintf("tokens: {to: %d}", tokens-1)}
		if from.ranks() == 1 && to.ranks() == 1 {
			ends := []string{entry("from", from.caches[i]), entry("to", to.caches[i])}
			s.add("kv.route", append(ends, rows...), entry("as", name))
			s.add("kv.copy", []string{entry("route", name)})
			continue
		}
		everyPair := fmt.Sprintf("each: {source: %s, target: %s}", from.onAllRanks(i), to.onAllRanks(i))
		s.add("kv.route", append([]string{"from: source", "to: target"}, rows...), everyPair, entry("as", name))
		s.add("kv.copy", []string{"route: route"}, fmt.Sprintf("each: {routes: $(%s), route: $(routes)}", name))
	}
}

// onAllRanks spells the list of a part's caches, for `each`.
func (v *server) onAllRanks(part int) string {
	if v.ranks() == 1 {
		return fmt.Sprintf(`"$([%s])"`, v.caches[part])
	}
	return fmt.Sprintf("$(%s)", v.caches[part])
}
