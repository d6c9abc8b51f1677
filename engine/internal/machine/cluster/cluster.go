// Package cluster reads this process's place among its peers from the variables that Slurm, MPI,
// Kubernetes and GitLab put in its environment.
package cluster

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Shard is part Index, from 1, of Count.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// maxShards bounds the work that a damaged count can ask for.
const maxShards = 1 << 20

// Valid reports whether s is a part of a split into a sane number of parts.
func (s Shard) Valid() bool {
	return 1 <= s.Index && s.Index <= s.Count && s.Count <= maxShards
}

// Parse reads I/N. The result may not be valid.
func Parse(text string) Shard {
	index, count, _ := strings.Cut(text, "/")
	return Shard{Index: number(index), Count: number(count)}
}

// number reads a count that fits 31 bits, so that a product of two counts cannot overflow.
// It gives -1 for any other text.
func number(text string) int {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return -1
	}
	return int(n)
}

// environment reads a variable, and gives "" for one that is not set.
type environment func(name string) string

// Detect gives this process's shard. It splits by each launcher that is in play, the outermost first:
// every job of a CI pipeline may submit an array, and every job of that array may start tasks.
func Detect(getenv func(name string) string) (Shard, error) {
	env := environment(getenv)
	whole := Shard{Index: 1, Count: 1}
	found := false
	for _, launcher := range []func() (Shard, error){env.gitLab, env.kubernetes, env.slurmArray, env.task} {
		part, err := launcher()
		if err != nil {
			return Shard{}, err
		}
		// A launcher that is not in play gives the zero Shard.
		if part.Count == 0 {
			continue
		}
		found = true
		whole = Shard{Index: (whole.Index-1)*part.Count + part.Index, Count: whole.Count * part.Count}
		if !whole.Valid() {
			return Shard{}, fmt.Errorf("jobs times tasks make too many shards: %d", whole.Count)
		}
	}
	if !found {
		return Shard{}, errors.New("cannot tell this process's place: start it by srun, mpirun, " +
			"a Slurm array, an indexed Kubernetes job or GitLab's parallel, or give --shard I/N")
	}
	return whole, nil
}

// Job names the job of the outermost launcher that [Detect] splits by. All shards of one run have the same
// name. It is "" where the launcher tells no name, as Kubernetes and MPICH do not.
func Job(getenv func(name string) string) string {
	env := environment(getenv)
	switch {
	case env("CI_NODE_INDEX") != "":
		return env.assignments("CI_PIPELINE_ID")
	case env("JOB_COMPLETION_INDEX") != "":
		return ""
	case env("SLURM_ARRAY_TASK_ID") != "":
		return env.assignments("SLURM_ARRAY_JOB_ID")
	case env("OMPI_COMM_WORLD_RANK") != "":
		return env.assignments("PMIX_NAMESPACE")
	case env("PMI_RANK") != "":
		return env.assignments("SLURM_JOB_ID")
	}
	return env.assignments("SLURM_JOB_ID", "SLURM_STEP_ID")
}

// assignments spells the variables that are set as NAME=value.
func (env environment) assignments(names ...string) string {
	var words []string
	for _, name := range names {
		if value := env(name); value != "" {
			words = append(words, name+"="+value)
		}
	}
	return strings.Join(words, " ")
}

func (env environment) gitLab() (Shard, error) {
	// A job without `parallel` has a total and no index.
	if env("CI_NODE_INDEX") == "" && env("CI_NODE_TOTAL") == "1" {
		return Shard{Index: 1, Count: 1}, nil
	}
	return env.place("CI_NODE_INDEX", 1, "CI_NODE_TOTAL")
}

func (env environment) kubernetes() (Shard, error) {
	if env("JOB_COMPLETION_INDEX") != "" && env("JOB_COMPLETIONS") == "" {
		return Shard{}, errors.New("a Kubernetes job is told its index but not the count: " +
			"add JOB_COMPLETIONS to its env, and set it to the job's completions")
	}
	return env.place("JOB_COMPLETION_INDEX", 0, "JOB_COMPLETIONS")
}

// task gives the place of an MPI rank or a Slurm task.
// It asks MPI first, as ranks inherit the SLURM_PROCID of the daemon that started them.
func (env environment) task() (Shard, error) {
	switch {
	case env("OMPI_COMM_WORLD_RANK") != "":
		return env.place("OMPI_COMM_WORLD_RANK", 0, "OMPI_COMM_WORLD_SIZE")
	case env("PMI_RANK") != "":
		return env.place("PMI_RANK", 0, "PMI_SIZE")
	case env.outsideSrun():
		return Shard{}, nil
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

// place reads the variables of an index, which counts from first, and of a count.
func (env environment) place(indexName string, first int, countName string) (Shard, error) {
	index, count := env(indexName), env(countName)
	if index == "" {
		return Shard{}, nil
	}
	s := Shard{Index: number(index) - first + 1, Count: number(count)}
	if !s.Valid() {
		return Shard{}, fmt.Errorf("%s=%q and %s=%q name no shard: give --shard I/N",
			indexName, index, countName, count)
	}
	return s, nil
}

// slurmArray numbers an array's jobs from 1, whatever its first id and its step.
func (env environment) slurmArray() (Shard, error) {
	if env("SLURM_ARRAY_TASK_ID") == "" {
		return Shard{}, nil
	}
	id := number(env("SLURM_ARRAY_TASK_ID"))
	first := number(env("SLURM_ARRAY_TASK_MIN"))
	last := number(env("SLURM_ARRAY_TASK_MAX"))
	count := number(env("SLURM_ARRAY_TASK_COUNT"))
	step := max(number(env("SLURM_ARRAY_TASK_STEP")), 1)
	if first < 0 || count < 0 {
		return Shard{}, errors.New("SLURM_ARRAY_TASK_ID is set, " +
			"but SLURM_ARRAY_TASK_MIN or SLURM_ARRAY_TASK_COUNT is not")
	}

	s := Shard{Index: (id-first)/step + 1, Count: count}
	idOnStep := id >= first && (id-first)%step == 0
	lastOnStep := last < 0 || last == first+(count-1)*step
	if !s.Valid() || !idOnStep || !lastOnStep {
		return Shard{}, errors.New("the Slurm array's ids are not evenly spaced: use --array=1-N, or give --shard I/N")
	}
	return s, nil
}
