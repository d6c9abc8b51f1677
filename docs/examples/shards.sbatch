#!/bin/sh
# Splits a run over the job's tasks, then merges the results. The arguments go to `runner run`.
#
#   sbatch shards.sbatch scenarios --require ucx-cuda
#
#SBATCH --job-name=scenarios
#SBATCH --ntasks=4

out=results-$SLURM_JOB_ID
mkdir -p "$out"
# A task whose case fails must not end the others: the merge gives the verdict.
srun --kill-on-bad-exit=0 --wait=0 runner run "$@" --shard auto --json "$out/shard-%s.json" --out "$out/bundles"
runner report "$out"/shard-*.json --junit "$out/junit.xml" --html "$out/report.html"
