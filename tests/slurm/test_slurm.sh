# shellcheck shell=bash
# These run on the login node of tests/slurm/cluster: two nodes of four CPUs.

FLIGHTS=$ROOT/tests/data/flights.csv
STATS=(stats --by origin --of arr_delay)
TWO_NODES=(--nodes=2 --ntasks-per-node=2)

job_field() {
    scontrol --oneliner show job "$1" | grep -oP " $2=\K\S+"
}

in_state() {
    [[ $(job_field "$1" JobState) == "$2" ]]
}

has_left_queue() {
    [[ -z $(squeue --noheader --jobs="$1") ]]
}

# ends_as STATE ID
ends_as() {
    await has_left_queue "$2"
    ! job_field "$2" JobState | grep -vx "$1" || die "job $2 is not $1: $(cat slurm-*.out)"
}

# on_ranks COUNT FILE.h5
on_ranks() {
    h5dump -a /run/ranks "$2" | grep -q "(0): $1\$" || die "$2 is not from $1 ranks"
}

leaves_nothing_behind() {
    [[ -z $(find . -name '.rankfold*' -o -name '*.ckpt') ]] || die "left behind: $(find .)"
}

matches_workstation() {
    rankfold run "${STATS[@]}" "$FLIGHTS" -o here.h5
    ends_as COMPLETED "$(rankfold submit --launcher "$1" "${TWO_NODES[@]}" -- "${STATS[@]}" \
        --chunk-size 20K "$FLIGHTS" -o there.h5)"
    same_result here.h5 there.h5
    on_ranks 4 there.h5
    leaves_nothing_behind
}

test_two_nodes_by_mpirun() {
    matches_workstation mpirun
}

test_two_nodes_by_srun() {
    matches_workstation srun
}

# Prints the id of a job that has mapped the first half of its input and waits at the gate.
submit_gated() {
    rankfold submit "$@" -- "$ROOT/tests/plugins/gated.c" --from $(($(stat -c %s "$FLIGHTS") / 2)) \
        --chunk-size 20K "$FLIGHTS" -o there.h5
    await test -e waiting
}

restart_now() {
    # Slurm refuses to start a job again in the second that it revoked its credentials.
    sleep 2
    scontrol update job="$1" StartTime=now
}

resumes_after_warning() {
    local id
    id=$(submit_gated --launcher "$1" "${TWO_NODES[@]}")
    scancel --batch --signal=USR1 "$id"
    await in_state "$id" PENDING
    [[ -d there.h5.ckpt && ! -e there.h5 ]] || die "no checkpoint: $(cat slurm-*.out)"
    mv mapped mapped-before
    touch gate
    restart_now "$id"
    ends_as COMPLETED "$id"
    prints 1 job_field "$id" Restarts
    prints '' echo "$(cut -d ' ' -f 1 mapped-before mapped | sort | uniq -d)"
    rankfold run "$ROOT/tests/plugins/gated.c" -n 1 "$FLIGHTS" -o here.h5
    same_result here.h5 there.h5
    on_ranks 4 there.h5
    leaves_nothing_behind
}

test_requeue_by_mpirun() {
    resumes_after_warning mpirun
}

test_requeue_by_srun() {
    resumes_after_warning srun
}

# Slurm leaves such a socket behind when it kills a step.
test_requeue_past_a_stale_pmix_socket() {
    local id
    id=$(submit_gated --launcher srun "${TWO_NODES[@]}")
    scancel --batch --signal=USR1 "$id"
    await in_state "$id" PENDING
    touch gate "${SLURM_CONF%/*}"/node{1,2}/"stepd.slurm.pmix.$id.0"
    restart_now "$id"
    ends_as COMPLETED "$id"
    on_ranks 4 there.h5
}

test_a_launch_that_starts_nothing_fails() {
    local id
    echo old >out.csv
    id=$(rankfold submit --hold --launcher srun "${TWO_NODES[@]}" -- "${STATS[@]}" "$FLIGHTS" \
        -o out.csv --overwrite)
    touch "${SLURM_CONF%/*}"/node{1,2}/"stepd.slurm.pmix.$id.0"
    scontrol release "$id"
    ends_as FAILED "$id"
    prints old cat out.csv
}

test_an_incremental_job_with_nothing_new_succeeds() {
    for _ in 1 2; do
        rankfold submit --wait --ntasks=2 -- "${STATS[@]}" "$FLIGHTS" --incremental -o out.h5
    done
    on_ranks 2 out.h5
}

test_cancelled_job_stays_cancelled() {
    local id
    id=$(submit_gated --ntasks=2)
    scancel "$id"
    ends_as CANCELLED "$id"
    prints 0 job_field "$id" Restarts
    [[ ! -e there.h5 ]]
}

test_plugin_is_a_snapshot() {
    local id
    rankfold new words
    echo 'one two two' >in.txt
    id=$(rankfold submit --hold --ntasks=2 -- words.c in.txt -o out.csv)
    echo 'no longer C' >words.c
    rm -r "$XDG_CACHE_HOME"/rankfold/words.c-*
    scontrol release "$id"
    ends_as COMPLETED "$id"
    prints $'word,count\none,1\ntwo,2' cat out.csv
}

test_nodes_need_not_share_the_cache() {
    rankfold new words
    rankfold run words.c "$ROOT/tests/data/book.txt" -o here.h5
    XDG_CACHE_HOME=$NODE_LOCAL srun --mpi=pmix "${TWO_NODES[@]}" \
        rankfold run words.c --chunk-size 4K "$ROOT/tests/data/book.txt" -o there.h5
    same_result here.h5 there.h5
    prints 1 grep -c '\.so$' <(srun --nodes=2 find "$NODE_LOCAL")
}

test_names_stay_literal() {
    # shellcheck disable=SC2016 # nothing is to expand
    local name=$'it\'s "a" $(touch hacked) `x` $HOME %a %j \\ é\n#SBATCH --hold\n;'
    mkdir -- "$name"
    cd -- "$name" || return
    printf '"a b",n\nx,1\nx,2\n' >"-$name.csv"
    rankfold submit --wait --ntasks=2 -- stats --by 'a b' --of n --null "$name" \
        -o "$name.tsv" -- "-$name.csv" || die "$(cat slurm-*.out)"
    prints $'x\t2\t3' cut -f 1-3 <(tail -n 1 <"$name.tsv")
    [[ -z $(find .. -name hacked) ]]
    leaves_nothing_behind
}

test_array() {
    local index
    for index in 1 2 3; do
        seq "$index" | sed '1i n' >"part $index.csv"
    done
    ends_as COMPLETED "$(rankfold submit --array=1-3 -- stats --of n 'part %a.csv' -o sum-%a.csv)"
    prints $'1\n3\n6' cut -d , -f 2 <(tail -qn 1 sum-[123].csv)
    leaves_nothing_behind
}

test_wait_passes_on_a_failure() {
    { echo n && seq 100000 && echo 1,2,3; } >late.csv
    fails 1 'the job ended with status 1' rankfold submit --wait --ntasks=2 -- stats --of n late.csv \
        -o out.h5
    prints 1 grep -c '^rankfold: late.csv' slurm-*.out
}

test_refused_job_leaves_nothing() {
    fails 1 'sbatch refused' rankfold submit --partition=none -- "${STATS[@]}" "$FLIGHTS" -o out.h5
    rankfold submit --test-only -- "${STATS[@]}" "$FLIGHTS" -o out.h5
    leaves_nothing_behind
}

test_wrong_launch_names_the_right_one() {
    local mpi
    for mpi in none pmi2; do
        fails 2 'srun started 2 separate processes.*srun --mpi=pmix' \
            srun --mpi=$mpi --ntasks=2 rankfold run "${STATS[@]}" "$FLIGHTS" -o out.h5
    done
    [[ ! -e out.h5 ]]
    # shellcheck disable=SC2016 # each task has its own
    srun --ntasks=2 sh -c 'rankfold run -n 1 "$@" -o $SLURM_PROCID.h5' sh "${STATS[@]}" "$FLIGHTS"
    same_result 0.h5 1.h5
}

test_no_launcher_uses_the_allocation() {
    salloc "${TWO_NODES[@]}" rankfold run "${STATS[@]}" -n all "$FLIGHTS" -o tasks.h5
    on_ranks 4 tasks.h5
    srun --ntasks=1 --cpus-per-task=2 rankfold run "${STATS[@]}" -n 2 "$FLIGHTS" -o cpus.h5
    on_ranks 2 cpus.h5
}

test_submitting_from_inside_a_step() {
    local run=(run "${STATS[@]}" -n all "$FLIGHTS")
    ends_as COMPLETED "$(srun --ntasks=1 --mem=100 rankfold submit "${TWO_NODES[@]}" -- \
        "$ROOT/tests/plugins/settings.c" -o settings.csv)"
    prints $'MiB=358\nranks=4' grep -E '^(MiB|ranks)=' settings.csv
    ends_as COMPLETED "$(srun --ntasks=1 sbatch --parsable --ntasks=4 "${TWO_NODES[@]}" \
        --wrap "rankfold ${run[*]@Q} -o out.h5")"
    on_ranks 4 out.h5
}

test_interactive_shell_is_no_launcher() {
    local run=(srun --pty "${TWO_NODES[@]}" rankfold run "${STATS[@]}" -n all "$FLIGHTS" -o out.h5)
    script -qec "${run[*]@Q}" /dev/null
    on_ranks 4 out.h5
}

test_budget_follows_the_allocation() {
    local job=$ROOT/tests/plugins/settings.c
    salloc --nodes=1 --ntasks=2 --mem=1000 srun --mpi=pmix rankfold run "$job" -o node.csv
    salloc "${TWO_NODES[@]}" --mem-per-cpu=200 mpirun rankfold run "$job" -o cpu.csv
    prints $'MiB=350\nMiB=140' grep -h MiB node.csv cpu.csv
}

test_example_job() {
    rankfold run "${STATS[@]}" "$FLIGHTS" -o here.h5
    ends_as COMPLETED "$(sbatch --parsable "$ROOT/slurm/job.sbatch" "$FLIGHTS" delay.h5)"
    same_result here.h5 delay.h5
    on_ranks 4 delay.h5
}

test_example_array() {
    mkdir flights
    head -n 100 "$FLIGHTS" >flights/1.csv
    cp "$FLIGHTS" flights/2.csv
    ends_as COMPLETED "$(sbatch --parsable --array=1-2 "$ROOT/slurm/array.sbatch" flights/)"
    for month in 1 2; do
        rankfold run "${STATS[@]}" flights/$month.csv -o here-$month.h5
        same_result here-$month.h5 delay-$month.h5
    done
}

test_example_chain() {
    rankfold run "${STATS[@]}" "$FLIGHTS" -o here.h5
    ends_as COMPLETED "$(bash "$ROOT/slurm/chain.sh" "$FLIGHTS")"
    same_result here.h5 delay.h5
}

test_installed_copy_submits() {
    make -s -C "$ROOT" BUILD="$BUILD" -o all PREFIX="$PWD/prefix" install
    prefix/bin/rankfold new words
    echo 'one two two' >in.txt
    ends_as COMPLETED "$(prefix/bin/rankfold submit "${TWO_NODES[@]}" -- words.c in.txt -o out.csv)"
    prints $'word,count\none,1\ntwo,2' cat out.csv
}
