package results

// Status is how a case ended.
type Status string

// The statuses. A case is Unfinished if a signal or --fail-fast ended the run first.
const (
	Pass       Status = "pass"
	Fail       Status = "fail"
	Skip       Status = "skip"
	XFail      Status = "xfail"
	XPass      Status = "xpass"
	Flaky      Status = "flaky"
	Unfinished Status = "unfinished"
)

// FailsRun reports whether a case with this status makes the exit status 1.
func (s Status) FailsRun() bool { return s == Fail || s == XPass }

// IsOwed reports whether --rerun-failed takes up a case with this status.
func (s Status) IsOwed() bool { return s.FailsRun() || s == Unfinished }

// Summary counts cases by status.
type Summary struct {
	Pass       int `json:"pass"`
	Fail       int `json:"fail"`
	Skip       int `json:"skip"`
	XFail      int `json:"xfail"`
	XPass      int `json:"xpass"`
	Flaky      int `json:"flaky"`
	Unfinished int `json:"unfinished,omitempty"`
}

// Add counts one case.
func (s *Summary) Add(status Status) {
	switch status {
	case Pass:
		s.Pass++
	case Fail:
		s.Fail++
	case Skip:
		s.Skip++
	case XFail:
		s.XFail++
	case XPass:
		s.XPass++
	case Flaky:
		s.Flaky++
	case Unfinished:
		s.Unfinished++
	}
}

// Failed is the number of cases that make the exit status 1.
func (s Summary) Failed() int { return s.Fail + s.XPass }

// Total is the number of cases.
func (s Summary) Total() int {
	return s.Pass + s.Fail + s.Skip + s.XFail + s.XPass + s.Flaky + s.Unfinished
}
