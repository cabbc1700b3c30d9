#!/bin/bash
# Two jobs, the second of which starts when the first has succeeded. Run this on the login node:
#
#     bash chain.sh flights/
set -e

# Parse the text once...
first=$(rankfold submit --nodes=2 --ntasks-per-node=2 --time=1:00:00 -- convert "$1" -o flights.h5)

# ...and ask questions of the HDF5 file.
rankfold submit --dependency="afterok:$first" --ntasks=2 --time=0:10:00 -- \
    stats --by origin --of arr_delay flights.h5 -o delay.h5
