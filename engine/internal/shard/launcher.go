package shard

import (
	"errors"
	"fmt"

	"scenariorunner/engine/internal/results"
)

// environment reads a variable, and gives "" for one that is not set.
type environment func(name string) string

// detect splits by each launcher that is in play, the outermost first: every
// job of a CI pipeline may submit an array, and every job of that may start tasks.
// A launcher that is not in play gives the zero Shard.
func detect(env environment) (results.Shard, error) {
	whole, found := results.Shard{Index: 1, Count: 1}, false
	for _, launcher := range []func() (results.Shard, error){env.gitLab, env.kubernetes, env.slurmArray, env.task} {
		s, err := launcher()
		if err != nil {
			return results.Shard{}, err
		}
		if s.Count == 0 {
			continue
		}
		whole, found = results.Shard{Index: (whole.Index-1)*s.Count + s.Index, Count: whole.Count * s.Count}, true
		if !whole.Valid() {
			return results.Shard{}, fmt.Errorf("jobs times tasks make too many shards: %d", whole.Count)
		}
	}
	if !found {
		return results.Shard{}, errors.New("cannot tell this process's place: start it by srun, mpirun, " +
			"a Slurm array, an indexed Kubernetes job or GitLab's parallel, or give --shard I/N")
	}
	return whole, nil
}

func (env environment) gitLab() (results.Shard, error) {
	// A job without `parallel` has a total and no index.
	if env("CI_NODE_INDEX") == "" && env("CI_NODE_TOTAL") == "1" {
		return results.Shard{Index: 1, Count: 1}, nil
	}
	return env.place("CI_NODE_INDEX", 1, "CI_NODE_TOTAL")
}

func (env environment) kubernetes() (results.Shard, error) {
	if env("JOB_COMPLETION_INDEX") != "" && env("JOB_COMPLETIONS") == "" {
		return results.Shard{}, errors.New("a Kubernetes job is told its index but not the count: add JOB_COMPLETIONS to its env, and set it to the job's completions")
	}
	return env.place("JOB_COMPLETION_INDEX", 0, "JOB_COMPLETIONS")
}

// task asks MPI before Slurm, as ranks inherit the SLURM_PROCID of the daemon that started them.
func (env environment) task() (results.Shard, error) {
	switch {
	case env("OMPI_COMM_WORLD_RANK") != "":
		return env.place("OMPI_COMM_WORLD_RANK", 0, "OMPI_COMM_WORLD_SIZE")
	case env("PMI_RANK") != "":
		return env.place("PMI_RANK", 0, "PMI_SIZE")
	case env.outsideSrun():
		return results.Shard{}, nil
	}
	return env.place("SLURM_PROCID", 0, "SLURM_NTASKS")
}

// outsideSrun reports whether this is sbatch's script or salloc's shell. Each
// runs once, though it sees SLURM_PROCID=0 and the whole job's SLURM_NTASKS.
func (env environment) outsideSrun() bool {
	if step := env("SLURM_STEP_ID"); step != "" {
		// Slurm numbers its own steps from just under 2^32.
		return number(step) < 0
	}
	return env("ENVIRONMENT") == "BATCH"
}

// place reads an index that counts from first, and a count.
func (env environment) place(index string, first int, count string) (results.Shard, error) {
	if env(index) == "" {
		return results.Shard{}, nil
	}
	s := results.Shard{Index: number(env(index)) - first + 1, Count: number(env(count))}
	if !s.Valid() {
		return results.Shard{}, fmt.Errorf("%s=%q and %s=%q name no shard: give --shard I/N", index, env(index), count, env(count))
	}
	return s, nil
}

// slurmArray numbers an array's jobs from 1, whatever its first id and its step.
func (env environment) slurmArray() (results.Shard, error) {
	if env("SLURM_ARRAY_TASK_ID") == "" {
		return results.Shard{}, nil
	}
	read := func(suffix string) int { return number(env("SLURM_ARRAY_TASK_" + suffix)) }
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
