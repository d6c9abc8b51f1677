package mem

import (
	"errors"

	"scenariorunner/ops"
)

// compareWithModel leaves it to the actual side to say what is expected of it.
func compareWithModel(c ops.Call, a compareArgs) (err error) {
	modeled, ok := a.Actual.Get().(ops.Modeled)
	if !ok {
		return errNoModel(a.Actual.Kind)
	}
	actual, expected := &reader{call: c}, &reader{call: c}
	if actual.Contents, expected.Contents, err = modeled.Model(c, a.Expected.model().Value); err != nil {
		return err
	}
	defer actual.close(&err)
	defer expected.close(&err)
	r, err := agree(actual.description(), expected.description(), a.tolerance())
	if err != nil {
		return err
	}
	found, err := match(r, actual, expected, 0, actual.Size)
	return errors.Join(err, found.verdict(r))
}

// checkModeled refuses the built-in kinds that have no model. Of any other, only the run can tell.
func checkModeled(kind ops.Kind) error {
	if kind == ops.BufferKind || kind == ops.ReferenceKind {
		return errNoModel(kind)
	}
	return nil
}

func errNoModel(kind ops.Kind) error {
	return ops.Mistakef("expected", "a model says what a cache holds, not a %s", kind)
}
