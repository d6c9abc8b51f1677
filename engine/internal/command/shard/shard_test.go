package shard

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/engine/internal/results"
)

// outcome gives I/N with a full stop, or the error. A later setting overrides an earlier setting.
func outcome(flag, settings string) string {
	env := map[string]string{}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = value
	}
	s, err := Parse(flag, func(name string) string { return env[name] })
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d/%d.", s.Index, s.Count)
}

func TestParse(t *testing.T) {
	for flag, want := range map[string]string{"": "0/0.", "1/1": "1/1.", " 2 / 4 ": "2/4.", "AUTO": "3/3."} {
		if got := outcome(flag, "PMI_RANK=2 PMI_SIZE=3"); got != want {
			t.Errorf("%q: got %s", flag, got)
		}
	}
	for _, flag := range []string{"0/4", "5/4", "0/0", "-1/4", "2", "1/2/3", "1.5/2", "a/b", "1/99999999999999999999"} {
		if got := outcome(flag, ""); !strings.Contains(got, "I from 1 to N") {
			t.Errorf("%q: got %s", flag, got)
		}
	}
}

func TestAuto(t *testing.T) {
	const (
		sbatch = "ENVIRONMENT=BATCH SLURM_PROCID=0 SLURM_NTASKS=4 "
		srun   = "SLURM_STEP_ID=0 SLURM_PROCID=2 SLURM_NTASKS=4 "
		array  = "SLURM_ARRAY_TASK_ID=12 SLURM_ARRAY_TASK_MIN=10 SLURM_ARRAY_TASK_MAX=14 " +
			"SLURM_ARRAY_TASK_STEP=2 SLURM_ARRAY_TASK_COUNT=3 "
		mpirun = "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8 "
	)
	for settings, want := range map[string]string{
		srun:                                        "3/4.",
		sbatch + srun:                               "3/4.",
		"SLURM_PROCID=0 SLURM_NTASKS=2":             "1/2.",
		sbatch + array:                              "2/3.",
		sbatch + array + srun:                       "7/12.",
		mpirun:                                      "6/8.",
		sbatch + mpirun:                             "6/8.",
		sbatch + srun + mpirun:                      "6/8.",
		sbatch + array + mpirun:                     "14/24.",
		srun + "PMI_RANK=0 PMI_SIZE=2":              "1/2.",
		"CI_NODE_INDEX=2 CI_NODE_TOTAL=2":           "2/2.",
		"CI_NODE_TOTAL=1":                           "1/1.",
		"CI_NODE_TOTAL=1 " + mpirun:                 "6/8.",
		"JOB_COMPLETION_INDEX=0 JOB_COMPLETIONS=5":  "1/5.",
		"CI_NODE_INDEX=2 CI_NODE_TOTAL=2 " + mpirun: "14/16.",
		"CI_NODE_INDEX=2 CI_NODE_TOTAL=2 " + array:  "5/6.",

		"":                                   "cannot tell",
		sbatch:                               "cannot tell",
		srun + "SLURM_STEP_ID=4294967290":    "cannot tell",
		"SLURM_NTASKS=4":                     "cannot tell",
		"CI_NODE_TOTAL=3":                    "cannot tell",
		"JOB_COMPLETION_INDEX=0":             "set it to the job's completions",
		"PMI_RANK=2 PMI_SIZE=2":              "name no shard",
		"PMI_RANK=x PMI_SIZE=2":              "name no shard",
		"CI_NODE_INDEX=0 CI_NODE_TOTAL=2":    "name no shard",
		"SLURM_ARRAY_TASK_ID=1":              "SLURM_ARRAY_TASK_COUNT is not",
		array + "SLURM_ARRAY_TASK_MAX=17":    "not evenly spaced",
		array + "SLURM_ARRAY_TASK_ID=11":     "not evenly spaced",
		array + "PMI_RANK=0 PMI_SIZE=999999": "too many shards",
	} {
		got := outcome("auto", settings)
		wantsShard := strings.HasSuffix(want, ".")
		if !strings.Contains(got, want) || wantsShard && got != want {
			t.Errorf("%s: got %s, want %s", settings, got, want)
		}
	}
}

func TestShardsAreEvenAndHoldEachCaseOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := make([]int, rapid.IntRange(1, 40).Draw(t, "shards"))
		for order := range rapid.IntRange(0, 200).Draw(t, "cases") {
			holders := 0
			for i := range sizes {
				if Holds(results.Shard{Index: i + 1, Count: len(sizes)}, order) {
					holders++
					sizes[i]++
				}
			}
			if holders != 1 || !Holds(results.Shard{}, order) {
				t.Fatalf("case %d is in %d shards", order, holders)
			}
		}
		if slices.Max(sizes)-slices.Min(sizes) > 1 {
			t.Fatalf("the sizes are %v", sizes)
		}
	})
}

func TestPath(t *testing.T) {
	if got := Path("100%/%s/r-%s.json", results.Shard{Index: 12, Count: 20}); got != "100%/12/r-12.json" {
		t.Errorf("got %s", got)
	}
	if got := Path("r-%s.json", results.Shard{}); got != "r-1.json" {
		t.Errorf("got %s", got)
	}
}
