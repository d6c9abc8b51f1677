package mem

import (
	"testing"

	"scenariorunner/ops/optest"
)

const foreseenBuffers = `steps:
  - {mem.alloc: {shape: [2, 3], dtype: fp32}, as: a}
  - {mem.alloc: {size: 1048579}, as: big}
  - {mem.view: {buffer: a, offset: 8}, as: tail}
`

func TestSizesAreJudgedBeforeTheRun(t *testing.T) {
	for step, says := range map[string]string{
		"compare: {actual: a, expected: {values: [1]}}":               "the list has 1 values, and the buffer has 6",
		"mem.fill: {buffer: tail, fill: {values: [1]}}":               "the buffer has 4 elements of fp32",
		"mem.copy: {from: a, to: tail}":                               "cannot copy 24 bytes into 16",
		"mem.read: {buffer: a, count: 7}":                             "holds 6 elements of fp32, not 7",
		"mem.read: {buffer: big, dtype: int32}":                       "not a whole number of int32",
		"mem.read: {buffer: big}":                                     "at most 1048576",
		"mem.view: {buffer: a, offset: 25}":                           "do not fit in a buffer of 24",
		"mem.view: {buffer: a, offset: 1, size: 0x7fffffffffffffff}":  "do not fit",
		"mem.alloc: {shape: [0x100000000, 0x100000000], dtype: fp16}": "overflows",
	} {
		optest.Refuse(t, optest.File(t, foreseenBuffers+"  - "+step), "test.yaml:5:", says)
	}
}

func TestAStepThatMayPassIsLeftToTheRun(t *testing.T) {
	optest.Pass(t, optest.File(t, foreseenBuffers+`
  - {mem.view: {buffer: a, offset: 25}, error: invalid}
  - {steps: [mem.view: {buffer: a, offset: 25}], error: invalid}
  - {mem.view: {buffer: a, offset: 25}, if: a.size > 25}
  - {mem.view: {buffer: big, size: $(a.size)}, as: front}
  - mem.copy: {from: a, to: front}
  - {mem.alloc: {size: 100}, as: either, if: a.size == 24}
  - {mem.alloc: {size: 1}, as: either, if: a.size != 24}
  - mem.view: {buffer: either, size: 100}
`))
}
