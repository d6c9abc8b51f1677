#!/bin/sh
# Runs each scenario's process `peer` on a second node. The arguments go to `runner run`.
#
#   sbatch two-nodes.sbatch --filter ucx/processes
#
#SBATCH --job-name=two-nodes
#SBATCH --nodes=2

# This script runs on the job's first node, and --relative=1 is the next.
runner run "$@" --launch peer='srun --unbuffered --overlap --nodes=1 --ntasks=1 --relative=1'
