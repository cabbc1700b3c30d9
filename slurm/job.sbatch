#!/bin/bash
# One job on two nodes:
#
#     sbatch job.sbatch flights/ delay.h5
#
# If the time runs out, submit it again: it resumes from its checkpoint.
# `rankfold submit` writes a script that also requeues itself.
#
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --time=1:00:00
# Two minutes before the limit, tell the job to save its work.
#SBATCH --signal=B:USR1@120

# exec, so that the signal reaches the launcher. `srun --mpi=pmix` works in place of mpirun.
exec mpirun rankfold run stats --by origin --of arr_delay "$1" -o "$2" --checkpoint "$2.ckpt"
