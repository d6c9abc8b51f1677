package argument

import (
	"cmp"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// Watch stands around a call of the user's code. It gives each {out} buffer random bytes, calls run, checks the
// guards of all buffers, and fails with [ops.Mismatch] if an {in} buffer has changed.
// The device must be idle when run returns.
func Watch(c ops.Call, values []Value, run func() error) error {
	return WatchUses(c, Uses(values), run)
}

// WatchUses is [Watch] for the buffers themselves.
func WatchUses(c ops.Call, uses []Use, run func() error) error {
	if err := checkOverlaps(uses); err != nil {
		return err
	}
	if err := fillOuts(c, uses); err != nil {
		return err
	}
	var inputs snapshots
	err := inputs.take(c, uses)
	if err == nil {
		err = run()
	}
	if err == nil {
		checkGuards(uses)
		err = inputs.check(c)
	}
	freeErr := inputs.free()
	return cmp.Or(err, freeErr)
}

// fillOuts gives random bytes to the {out} buffers, so that an old result cannot pass for a new one.
func fillOuts(c ops.Call, uses []Use) error {
	for _, use := range uses {
		if use.Access != Out || use.Buffer.Span.Size == 0 {
			continue
		}
		if err := memory.Fill(c, use.Buffer, ops.Fill{}); err != nil {
			return err
		}
	}
	return nil
}

// checkGuards looks for stray writes at once, so that no later kill, exit or hang of the process loses them.
// The damage still fails the release of the buffer, or else the step that made it.
func checkGuards(uses []Use) {
	for _, use := range uses {
		if use.Buffer.Guards != nil {
			use.Buffer.Guards.CheckNow()
		}
	}
}

// checkOverlaps refuses an {out} buffer whose random bytes would replace what the code is to read.
func checkOverlaps(uses []Use) error {
	for _, out := range uses {
		if out.Access != Out {
			continue
		}
		for _, other := range uses {
			if other.Access != Out && overlap(out.Buffer.Span, other.Buffer.Span) {
				return ops.Mistakef(out.Name(),
					"%s is an out, whose random bytes would overwrite %s (to work in place, pass the bare buffer)",
					out.Name(), other.Name())
			}
		}
	}
	return nil
}

func overlap(a, b device.Span) bool {
	return max(a.Address, b.Address) < min(a.Address+uint64(a.Size), b.Address+uint64(b.Size))
}
