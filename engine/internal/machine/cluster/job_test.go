package cluster

import (
	"strings"
	"testing"
)

func TestTheJobIsThatOfTheOutermostLauncher(t *testing.T) {
	for variables, want := range map[string]string{
		"CI_NODE_INDEX=1 CI_PIPELINE_ID=5 SLURM_JOB_ID=9":                 "CI_PIPELINE_ID=5",
		"SLURM_ARRAY_TASK_ID=2 SLURM_ARRAY_JOB_ID=7 SLURM_JOB_ID=9":       "SLURM_ARRAY_JOB_ID=7",
		"OMPI_COMM_WORLD_RANK=0 PMIX_NAMESPACE=41 SLURM_STEP_ID=0":        "PMIX_NAMESPACE=41",
		"SLURM_PROCID=3 SLURM_JOB_ID=9 SLURM_STEP_ID=1":                   "SLURM_JOB_ID=9 SLURM_STEP_ID=1",
		"JOB_COMPLETION_INDEX=0 OMPI_COMM_WORLD_RANK=0 PMIX_NAMESPACE=41": "",
	} {
		env := map[string]string{}
		for assignment := range strings.FieldsSeq(variables) {
			name, value, _ := strings.Cut(assignment, "=")
			env[name] = value
		}
		if got := Job(func(name string) string { return env[name] }); got != want {
			t.Errorf("%s gives %q, want %q", variables, got, want)
		}
	}
}
