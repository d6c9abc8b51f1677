package argument

import "fmt"

// The keys whose lists hold members.
const (
	structKey  = "struct"
	pointerKey = "pointer_to"
)

// place is an argument's index, followed by a member's index for each list that leads down to a value.
type place struct {
	indices [4]int32
	// behindPointer says of each index whether its list is that of a pointer_to.
	behindPointer [4]bool
	depth         int
}

// item gives the place of a member, or of an argument if p is the zero place.
func (p place) item(i int) place {
	p.indices[p.depth] = int32(i)
	p.depth++
	return p
}

// pointee gives the place whose items are the members that the pointer at p leads to.
func (p place) pointee() place {
	p.behindPointer[p.depth] = true
	return p
}

func (p place) String() string {
	name := fmt.Sprintf("args[%d]", p.indices[0])
	for level := 1; level < p.depth; level++ {
		key := structKey
		if p.behindPointer[level] {
			key = pointerKey
		}
		name += fmt.Sprintf(".%s[%d]", key, p.indices[level])
	}
	return name
}
