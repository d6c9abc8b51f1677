package results

import "scenariorunner/ops"

// The format names one emulated back end beside the device, in a case's emulated_gdr and a host's gdr.
const gdrBackend = "gdr"

// The parts that can be emulated, in the words of reports.
const (
	emulatedDevice = "the device"
	emulatedGDR    = "GDRCopy"
	emulatedOther  = "a back end"
)

// EmulatedParts lists the parts that [Case.Emulation] can name, in the order of reports.
var EmulatedParts = []string{emulatedDevice, emulatedGDR, emulatedOther}

// NoteStep records whether a step has used an emulated GDRCopy. It is called after each step, with the step's needs.
func (c *Case) NoteStep(needs ops.Needs) {
	if c.Emulated && needs.Uses(gdrBackend) {
		c.EmulatedGDR = true
	}
}

// AddEmulation marks a case that stands for several with the emulation of one of them.
func (c *Case) AddEmulation(part *Case) {
	c.Emulated = c.Emulated || part.Emulated
	c.EmulatedGDR = c.EmulatedGDR || part.EmulatedGDR
}

// Emulation names the parts that were emulated for the case, on its machine.
func (c *Case) Emulation(h ops.Host) []string {
	var parts []string
	if c.Emulated && h.EmulatesDevice() {
		parts = append(parts, emulatedDevice)
	}
	if c.EmulatedGDR {
		parts = append(parts, emulatedGDR)
	}
	if c.Emulated && parts == nil {
		parts = append(parts, emulatedOther)
	}
	return parts
}

// EmulationUsed ranks how much was emulated for the case on its machine, as [Terms.Emulation] does.
func (c *Case) EmulationUsed(h ops.Host) int {
	if !c.Emulated {
		return 0
	}
	return max(emulationRank(h), 1)
}

// EmulationAllowed ranks how much may be emulated in a pass that makes up for this failed case.
// The case may have ended before it reached a back end that its machine emulates.
func (c *Case) EmulationAllowed(h ops.Host) int {
	return max(c.EmulationUsed(h), emulationRank(h))
}

// emulationRank is 0 for a machine that emulates nothing, 1 if it emulates a back end, and 2 if it emulates the device.
func emulationRank(h ops.Host) int {
	switch {
	case h.EmulatesDevice():
		return 2
	case h.Record.Text(gdrBackend) == ops.Emulated:
		return 1
	default:
		return 0
	}
}
