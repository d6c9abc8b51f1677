package mem

import "scenariorunner/ops"

// paged reports whether a kind is a cache's, whose elements lie in no order that a buffer could have.
func paged(k ops.Kind) bool { return k == ops.CacheKind || k == ops.ReferenceKind }

func unpaired(a, b ops.Kind) bool {
	return a == ops.BufferKind && paged(b) || paged(a) && b == ops.BufferKind
}

// checkFill refuses a fill as what is expected of anything but a buffer.
func (a compareArgs) checkFill() error {
	if kind := a.Actual.Kind; (a.Expected.Word.Set || a.Expected.Recipe.Set) && kind != "" && kind != ops.BufferKind {
		return ops.Mistakef("expected", "only a buffer is compared with a fill, and actual is a %s", kind)
	}
	return nil
}
