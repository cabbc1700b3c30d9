#!/bin/bash
# The same job on each month's file, flights/1.csv to flights/12.csv:
#
#     sbatch array.sbatch flights/
#
#SBATCH --array=1-12
#SBATCH --ntasks=2
#SBATCH --time=0:30:00

month=$SLURM_ARRAY_TASK_ID

# With no launcher, rankfold uses the allocation's tasks if the input is large enough.
exec rankfold run stats --by origin --of arr_delay "$1/$month.csv" -o "delay-$month.h5"
