# shellcheck shell=bash
# How many ranks start, and what reaches the user through the launcher.

SETTINGS=$ROOT/tests/plugins/settings.c
FLIGHTS=$ROOT/tests/data/flights.csv

# reports ROW COMMAND...: the job that reports its settings gives this row.
reports() {
    "${@:2}" -q -o - >settings.csv
    grep -qx "$1" settings.csv || die "no $1 in: $(cat settings.csv)"
}

test_ranks_follow_the_work() {
    echo small >small.txt
    truncate -s 100M large.txt
    truncate -s 10M packed.gz
    reports ranks=none rankfold run "$SETTINGS" --inputs query small.txt
    reports ranks=none rankfold run "$SETTINGS" --inputs query large.txt -n 1
    reports ranks=none taskset -c "$(taskset -cp $$ | grep -o '[0-9]*$')" rankfold run "$SETTINGS" \
        --inputs query large.txt
    reports ranks=3 env -u OMPI_ALLOW_RUN_AS_ROOT rankfold run "$SETTINGS" -n 3
    (($(nproc) > 1)) || skip "one core"
    reports 'ranks=[1-9][0-9]*' rankfold run "$SETTINGS" --inputs query large.txt
    reports 'ranks=[1-9][0-9]*' rankfold run "$SETTINGS" --inputs query packed.gz
}

test_settings_yield_to_the_user() {
    reports pml=ob1 ranks 2 run "$SETTINGS"
    OMPI_MCA_pml=ob1,cm reports '"pml=ob1,cm"' rankfold run "$SETTINGS" -n 2
    mkdir .openmpi
    echo 'pml = ob1,cm' >.openmpi/mca-params.conf
    HOME=$PWD reports 'pml=none\|"pml=ob1,cm"' rankfold run "$SETTINGS" -n 2
}

test_commands_are_found_as_in_the_users_shell() {
    mkdir mine
    # shellcheck disable=SC2016 # the script expands it
    printf '%s\n' '#!/bin/sh' 'echo "mine ${LD_LIBRARY_PATH-unset}"' >mine/sort
    chmod +x mine/sort
    echo item >items.txt
    (unset LD_LIBRARY_PATH && PATH=$PWD/mine:$PATH rankfold run each -n 2 --command sort items.txt -o out.csv)
    grep -q 'mine unset' out.csv || die "$(cat out.csv)"
}

test_budget_is_shared_on_a_host() {
    SLURM_MEM_PER_NODE=1000 reports MiB=350 ranks 2 run "$SETTINGS"
}

test_terminal_is_seen_through_mpirun() {
    reports terminal=0 ranks 2 run "$SETTINGS"
    export SETTINGS
    # shellcheck disable=SC2016 # script's shell expands it
    script -qec 'mpirun --oversubscribe -np 2 rankfold run "$SETTINGS" -o typed.csv &&
        rankfold run -n 2 "$SETTINGS" -o own.csv' /dev/null
    prints $'terminal=1\nterminal=1' grep -h terminal typed.csv own.csv
}

test_error_comes_once_and_alone() {
    fails 1 absent.csv rankfold run -n 2 stats --of n absent.csv
    prints 1 wc -l <stderr.log
    fails 2 'unknown option' ranks 3 run stats --oops
    fails 2 'unknown command' ranks 2 rnu
}

test_failed_write_is_not_hidden() {
    # shellcheck disable=SC2016 # the inner shell expands it
    fails 1 'No space left' sh -c 'rankfold run -n 2 convert "$0" -o - >/dev/full' "$FLIGHTS"
    { echo before && rankfold run -n 2 stats --of year "$FLIGHTS" -o - && echo after; } >all
    prints $'before\nafter' sed -n '1p;4p' all
}

test_standard_input_is_left_alone() {
    prints kept bash -c "rankfold run -n 2 '$SETTINGS' -o out.csv && cat" <<<kept
}

test_foreign_launcher_is_refused() {
    PMI_SIZE=2 PMI_RANK=0 fails 2 '2 separate processes.*mpirun -np 2' \
        rankfold run "$SETTINGS" -o out.csv
    PMI_SIZE=2 PMI_RANK=1 rankfold run "$SETTINGS" -o out.csv
    [[ ! -e out.csv ]]
}

test_job_may_run_rankfold() {
    rankfold run -n 2 each --command 'rankfold run stats --of year -q -o -' "$FLIGHTS" -o out.csv
    grep count,sum out.csv
}

has_no_ranks() {
    ! pgrep -f -- "--from 0 .*$PWD"
}

# start_gated OPTION...: sets `run` to a job whose two ranks wait.
start_gated() {
    rm -f waiting
    env --default-signal rankfold run "$ROOT/tests/plugins/gated.c" -n 2 --from 0 "$FLIGHTS" \
        -o "$PWD/out.h5" "$@" &
    run=$!
    await test -e waiting
}

test_signals_stop_with_a_checkpoint() {
    local signal status
    for signal in INT TERM USR1; do
        start_gated --checkpoint saved
        kill -$signal $run
        wait $run && status=0 || status=$?
        prints 75 echo $status
    done
}

test_no_rank_outlives_the_command() {
    local status=0
    start_gated
    kill -INT $run
    wait $run || status=$?
    prints 130 echo $status
    await has_no_ranks
    start_gated
    kill -KILL $run
    await has_no_ranks
    [[ ! -e out.h5 ]]
}
