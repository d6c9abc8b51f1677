package shard

import (
	"errors"
	"fmt"
	"slices"

	"scenariorunner/engine/internal/results"
)

// launcher names the variables in which a launcher gives a process its place.
type launcher struct {
	index, count string
	// first is the index of the first process.
	first int
	// remedy says how to come by count, if the launcher does not set it.
	remedy string
}

// taskLaunchers start the processes of one job. MPI comes first: its ranks in a
// Slurm allocation inherit the SLURM_PROCID of the daemon that started them.
var taskLaunchers = []launcher{
	{index: "OMPI_COMM_WORLD_RANK", count: "OMPI_COMM_WORLD_SIZE"},
	{index: "PMI_RANK", count: "PMI_SIZE"},
	{index: "SLURM_PROCID", count: "SLURM_NTASKS"},
}

// jobLaunchers start several jobs, each of which may start tasks.
var jobLaunchers = []launcher{
	{index: "JOB_COMPLETION_INDEX", count: "JOB_COMPLETIONS", remedy: ": Kubernetes leaves that to you, so set it to the job's completions"},
	{index: "CI_NODE_INDEX", count: "CI_NODE_TOTAL", first: 1},
}

// detect splits by job, and each job's share by task.
func detect(getenv func(string) string) (results.Shard, error) {
	job, jobErr := slurmArray(getenv)
	if job.Count == 0 && jobErr == nil {
		job, jobErr = place(jobLaunchers, getenv)
	}
	task, taskErr := place(taskLaunchers, func(name string) string {
		if name == "SLURM_PROCID" && inBatchScript(getenv) {
			return ""
		}
		return getenv(name)
	})
	if err := errors.Join(jobErr, taskErr); err != nil {
		return results.Shard{}, err
	}
	switch {
	case job.Count == 0 && task.Count == 0:
		return results.Shard{}, errors.New("cannot tell this process's place: start it by srun, mpirun, " +
			"a Slurm array, an indexed Kubernetes job or GitLab's parallel, or give --shard I/N")
	case job.Count == 0:
		return task, nil
	case task.Count == 0:
		return job, nil
	}
	both := results.Shard{Index: (job.Index-1)*task.Count + task.Index, Count: job.Count * task.Count}
	if !both.Valid() {
		return results.Shard{}, fmt.Errorf("%d jobs of %d tasks are too many shards", job.Count, task.Count)
	}
	return both, nil
}

// inBatchScript reports whether sbatch started this process without srun. The
// script runs once, though it sees SLURM_PROCID=0 and the whole job's SLURM_NTASKS.
func inBatchScript(getenv func(string) string) bool {
	return getenv("ENVIRONMENT") == "BATCH" && getenv("SLURM_STEP_ID") == ""
}

// place asks the first launcher that started this process. It gives the zero Shard if none did.
func place(launchers []launcher, getenv func(string) string) (results.Shard, error) {
	i := slices.IndexFunc(launchers, func(l launcher) bool { return getenv(l.index) != "" })
	if i < 0 {
		return results.Shard{}, nil
	}
	l := launchers[i]
	index, count := getenv(l.index), getenv(l.count)
	if count == "" {
		return results.Shard{}, fmt.Errorf("%s is set, but %s is not%s", l.index, l.count, l.remedy)
	}
	s := results.Shard{Index: number(index) - l.first + 1, Count: number(count)}
	if !s.Valid() {
		return results.Shard{}, fmt.Errorf("%s=%q and %s=%q name no shard", l.index, index, l.count, count)
	}
	return s, nil
}

// slurmArray numbers an array's jobs from 1, whatever its first id and its step.
func slurmArray(getenv func(string) string) (results.Shard, error) {
	if getenv("SLURM_ARRAY_TASK_ID") == "" {
		return results.Shard{}, nil
	}
	read := func(suffix string) int { return number(getenv("SLURM_ARRAY_TASK_" + suffix)) }
	id, first, last, count, step := read("ID"), read("MIN"), read("MAX"), read("COUNT"), max(read("STEP"), 1)
	if first < 0 || count < 0 {
		return results.Shard{}, errors.New("SLURM_ARRAY_TASK_ID is set, but SLURM_ARRAY_TASK_MIN or SLURM_ARRAY_TASK_COUNT is not")
	}
	s := results.Shard{Index: (id-first)/step + 1, Count: count}
	if !s.Valid() || id < first || (id-first)%step != 0 || last >= 0 && last != first+(count-1)*step {
		return results.Shard{}, errors.New("the Slurm array's ids are not evenly spaced: use --array=1-N, or give --shard I/N")
	}
	return s, nil
}
