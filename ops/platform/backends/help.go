package backends

// The examples in the commands' help that name the standard back ends.
const (
	RunExamples = `
runner run                                        # the built-in suite
runner run -v first.yaml                          # one file, step by step
runner run --case 'ucx/basic[memory=host]' scenarios/
runner run --require ucx-cuda --junit report.xml  # in CI, on a GPU
runner run --label bench --json new.json --baseline old.json`
	ReplayExamples = `
runner replay failure.tar.gz                     # exit 1 if it fails here too, 0 if it passes
runner replay -v --ucx /opt/ucx failure.tar.gz   # step by step, on another UCX
UCX_TLS=tcp runner replay failure.tar.gz         # your variables win over the recorded ones`
	DoctorExamples = `
runner doctor
runner doctor --ucx /opt/ucx --require ucx-cuda`
)
