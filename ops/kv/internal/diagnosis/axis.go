package diagnosis

// axis is one of the ways in which the rows of a model differ.
type axis int

const (
	layerAxis axis = iota
	planeAxis
	headAxis
	// tokenAxis runs through the tokens of all sequences. Its indices come from [position].
	tokenAxis
	axisCount
)

var axisNouns = [axisCount]string{"layer", "plane", "head", "token"}

// axisSet has a bit for each axis.
type axisSet int

func only(a axis) axisSet { return 1 << a }

func (s axisSet) has(a axis) bool { return s&only(a) != 0 }

func (s axisSet) list() []axis {
	var axes []axis
	for a := range axisCount {
		if s.has(a) {
			axes = append(axes, a)
		}
	}
	return axes
}

// position gives a token's index on the token axis. No two sequences are neighbours there.
func position(seq, token int64) int64 { return seq<<32 | token }

func seqAt(position int64) int64 { return position >> 32 }

func tokenAt(position int64) int64 { return position & (1<<32 - 1) }

// differences gives the axes on which two rows differ.
func differences(a, b Row) axisSet {
	var axes axisSet
	if a.Layer != b.Layer {
		axes |= only(layerAxis)
	}
	if a.Plane != b.Plane {
		axes |= only(planeAxis)
	}
	if a.Head != b.Head {
		axes |= only(headAxis)
	}
	if a.Seq != b.Seq || a.Token != b.Token {
		axes |= only(tokenAxis)
	}
	return axes
}

// length counts the indices that the cache has on an axis.
func (c *Cache) length(a axis) int64 {
	return [axisCount]int64{c.Layers.Count, c.Planes, c.Heads.Count, c.tokenCount()}[a]
}
