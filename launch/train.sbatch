#!/usr/bin/env bash
# A task per GPU. Five minutes before the time limit the run saves and stops; submit it again to go on.
#
#   sbatch launch/train.sbatch DATA --out RUN [train options]
#
#SBATCH --job-name=docmt
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=4
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@300
set -euo pipefail

# The first task outlasts the others, as it gives the verdict on dev alone.
srun --kill-on-bad-exit --wait=0 docmt train "$@"
