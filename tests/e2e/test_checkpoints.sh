# shellcheck shell=bash
# Stopping, killing and resuming.
# shellcheck source=tests/e2e/resuming.sh
. "$ROOT/tests/e2e/resuming.sh"

SAVING=(--checkpoint saved -o out.h5)
USR1=$(kill -l USR1)

# unbroken ARGUMENT...: makes whole.h5.
unbroken() {
    on 1 "$EVERY_STAGE" "$@" --quiet --overwrite -o whole.h5
    rm mapped
}

# stop_in STAGE ROWS RANKS ARGUMENT...
stop_in() {
    TRIP="$1 $2 $USR1" fails 75 'saved in saved; the same command resumes' \
        on "$3" "$EVERY_STAGE" "${@:4}" "${SAVING[@]}"
    [[ ! -e out.h5 ]] || die "a stopped run left an output"
}

# resume RANKS ARGUMENT...: the run ends with the tables of whole.h5, and nothing else is left.
resume() {
    on "$1" "$EVERY_STAGE" "${@:2}" "${SAVING[@]}" 2>stderr.log || die "$(cat stderr.log)"
    same_tables whole.h5 out.h5
    [[ ! -e saved ]] || die "left behind: $(ls -A saved)"
}

test_every_stage_resumes_on_other_ranks_and_redoes_nothing() {
    local size=150000 stage
    table 1 $size >in.csv
    unbroken in.csv
    stop_in files 10000 3 in.csv
    (($(mapped files) < size)) || die "it did not stop among the files"
    stop_in files 10000 1 in.csv --chunk-size 10K
    stop_in kept 1 2 in.csv
    (($(mapped kept) < size)) || die "it did not stop in the kept data"
    stop_in join 1 3 in.csv
    (($(mapped join) < size)) || die "it did not stop in the join"
    stop_in pass $((size + 1)) 1 in.csv
    (($(mapped pass) < 2 * size)) || die "it did not stop in the second pass"
    resume 2 in.csv
    grep -q 'came from the checkpoint' stderr.log
    for stage in files kept join; do
        equal "$(mapped $stage) $(counter out.h5 $stage)" "$size $size"
    done
    equal "$(mapped pass) $(counter out.h5 pass)" "$((4 * size)) $((4 * size))"
    equal "$(counter out.h5 rows_read)" $size
    equal "$(counter out.h5 bytes_resumed)" "$(wc -c <in.csv)"
}

test_a_gzip_file_is_saved_part_way_with_its_bad_rows() {
    table 1 30000 | sed '0~1000s/,[0-9]*,/,none,/' | gzip >in.csv.gz
    local job=(in.csv.gz --bad-rows skip)
    unbroken "${job[@]}"
    stop_in files 5000 1 "${job[@]}"
    stop_in files 5000 2 "${job[@]}"
    (($(mapped files) < 29970)) || die "it did not stop inside the file"
    resume 1 "${job[@]}"
    equal "$(mapped files) $(counter out.h5 rows_read) $(counter out.h5 rows_skipped)" "29970 29970 30"
}

test_bad_rows_keep_their_lines() {
    table 1 6000 | sed '0~500s/,[0-9]*,/,none,/' | tee a.csv >b.csv
    local job=(a.csv b.csv --bad-rows skip)
    unbroken "${job[@]}"
    stop_in files 1500 3 "${job[@]}" --chunk-size 3K
    resume 2 "${job[@]}" --chunk-size 7K
    equal "$(rankfold run sql "SELECT sum(line) FROM 'out.h5'" --table bad_rows -o - | tail -n 1)" 78000
    equal "$(counter out.h5 rows_skipped)" 24
}

test_an_abandoned_task_is_not_counted_twice() {
    table 1 5000 >in.csv
    local job=("$ROOT/tests/plugins/counted_end.c" in.csv --chunk-size 4K "${SAVING[@]}")
    STOP=1 fails 75 resumes on 1 "${job[@]}"
    on 1 "${job[@]}"
    equal "$(counter out.h5 seen) $(counter out.h5 rows_read)" "5000 5000"
    (($(counter out.h5 bytes_resumed) > 0))
}

test_periodic_saves_outlive_a_kill_and_scratch_files_do_not() {
    table 1 150000 >in.csv
    mkdir scratch
    local job=(in.csv --memory 16M --scratch scratch --checkpoint-every 0 --chunk-size 100K)
    unbroken in.csv
    TRIP="files 140000 $(kill -l KILL)" on 1 "$EVERY_STAGE" "${job[@]}" "${SAVING[@]}" && die "not killed"
    equal "$(ls -A scratch)" ""
    resume 2 "${job[@]}"
    (($(mapped files) < 160000)) || die "more than a chunk was redone: $(mapped files)"
    (($(rankfold run sql "SELECT sum(bytes_spilled) FROM 'out.h5'" --table /run/ranks -o - | tail -n 1) > 0))
}

GATED=("$ROOT/tests/plugins/gated.c" flights.csv --from 100000 --chunk-size 20K)

# start_gated COMMAND...: runs it in the background, as $started, until half of the input is mapped.
start_gated() {
    cp "$ROOT/tests/data/flights.csv" .
    env --default-signal "$@" "${GATED[@]}" "${SAVING[@]}" 2>stopped.log &
    started=$!
    await test -e waiting
}

# resume_gated STATUS: the started run ends with that status, and another finishes its work.
resume_gated() {
    local status=0
    wait "$started" || status=$?
    # shellcheck disable=SC2053 # a pattern
    [[ $status == $1 ]] || die "status $status: $(cat stopped.log)"
    [[ ! -e out.h5 ]] || die "a stopped run left an output"
    touch gate
    on 3 "${GATED[@]}" "${SAVING[@]}"
    equal "$(cut -d ' ' -f 1 mapped | sort | uniq -d)" ""
    (($(counter out.h5 bytes_resumed) > 0))
    on 1 "${GATED[@]}" -o whole.h5
    same_tables whole.h5 out.h5
    rm gate waiting mapped out.h5 whole.h5
}

test_signals_stop_one_process() {
    for signal in USR1 TERM INT; do
        start_gated rankfold run -n 1
        kill -s $signal "$started"
        resume_gated 75
    done
}

test_signals_stop_the_ranks_that_rankfold_started() {
    for signal in USR1 TERM INT; do
        start_gated rankfold run -n 2
        kill -s $signal "$started"
        resume_gated 75
    done
}

# mpirun passes on USR1 alone, so the others go to a rank, as Slurm sends them.
test_signals_stop_a_run_under_mpirun() {
    for signal in USR1 TERM INT; do
        OMPI_MCA_odls_base_sigkill_timeout=0 start_gated mpirun --oversubscribe --bind-to none -np 2 rankfold run
        if [[ $signal == USR1 ]]; then
            kill -s $signal "$started"
        else
            kill -s $signal "$(pgrep -n -P "$started")"
        fi
        resume_gated 75
    done
}

test_two_runs_cannot_share_a_checkpoint() {
    start_gated rankfold run -n 1
    fails 1 'another run is using the checkpoint saved' on 1 "${GATED[@]}" --checkpoint saved -o other.h5
    kill -s USR1 "$started"
    resume_gated 75
}

# starts_over PATTERN CHANGE [OPTION...]: after the change, nothing saved is used, and it says why.
starts_over() {
    rm -f out.h5
    stop_in files 1000 1 in --chunk-size 4K --list list.txt
    eval "$2"
    unbroken in "${@:3}"
    resume 1 in --list list.txt "${@:3}"
    grep -Eq "$1.*starting over" stderr.log || die "after $2: $(cat stderr.log)"
    equal "$(counter out.h5 bytes_resumed)" 0
}

test_a_change_is_noticed() {
    mkdir in
    table 1 3000 >in/b.csv
    echo one >list.txt
    cp "$EVERY_STAGE" job.c
    EVERY_STAGE=job.c
    starts_over 'in/b.csv has changed' 'sed -i s/k1/k2/ in/b.csv'
    starts_over 'in/b.csv has changed' 'rows 3001 3010 >>in/b.csv'
    starts_over 'in/a.csv is a new input' 'table 4000 4010 >in/a.csv'
    starts_over 'in/a.csv is no longer' 'rm in/a.csv'
    starts_over 'plugin or an option' 'echo two >>list.txt'
    starts_over 'plugin or an option' true --label other
    starts_over 'plugin or an option' true --null k5
    starts_over 'plugin or an option' 'sed -i "s/mixed \* 31/mixed * 37/" job.c'
}

flip_a_byte() {
    local middle byte
    middle=$(($(wc -c <"$1") / 2))
    byte=$(od -An -tu1 -j $middle -N 1 "$1")
    printf '%b' "\\0$(printf %o $((byte ^ 1)))" | dd of="$1" bs=1 seek=$middle conv=notrunc status=none
}

test_damage_is_detected() {
    table 1 20000 >in.csv
    unbroken in.csv
    stop_in join 1 1 in.csv
    mv saved intact
    for kind in input journal rows map; do
        for damage in flip_a_byte 'truncate -s -1' 'truncate -s 0' rm; do
            cp -r intact saved
            $damage "$(find saved -name "*-$kind-*" -print -quit)"
            resume 1 in.csv
            # A lost segment or journal cannot be told from one that was never saved.
            [[ $damage == rm && $kind =~ map|journal ]] ||
                grep -q 'checkpoint saved is damaged' stderr.log || die "$damage of $kind went unseen"
            rm out.h5
        done
    done
}

test_only_our_files_are_removed() {
    table 1 3000 >in.csv
    mkdir -p saved/folder
    touch saved/{notes.txt,.hidden,rankfold-map}
    stop_in files 1000 1 in.csv --chunk-size 4K
    on 1 "$EVERY_STAGE" in.csv "${SAVING[@]}"
    equal "$(find saved -mindepth 1 -printf '%f\n' | LC_ALL=C sort | xargs)" ".hidden folder notes.txt rankfold-map"
}

test_a_resumed_run_does_not_replace_anothers_output() {
    table 1 3000 >in.csv
    stop_in files 1000 1 in.csv --chunk-size 4K
    echo precious >out.h5
    fails 1 'out.h5 exists' on 1 "$EVERY_STAGE" in.csv "${SAVING[@]}"
}

# killable RANKS [PHASE MOMENT]: a run whose steps killer.c counts in `steps`.
killable() {
    rm -f steps killed
    KILL_AT="${2-} ${3-}" LD_PRELOAD=$PWD/killer.so ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0 \
        on "$1" "$EVERY_STAGE" "${KILLED[@]}" "${SAVING[@]}" >killed.log 2>&1
}

# kills PHASE SEED: 25 times, a rank dies at a random step of the phase and the run is resumed.
kills() {
    local phase=$1 steps count=0 tries=0 ranks
    RANDOM=$2
    KILLED=(in.csv --checkpoint-every 0 --chunk-size 4K --reduce shuffle)
    mpicc -shared -fPIC -o killer.so "$ROOT/tests/e2e/killer.c" -ldl
    table 1 5000 >in.csv
    unbroken in.csv
    killable 2 "$phase" 0 || die "$(cat killed.log)"
    steps=$(wc -c <steps)
    ((steps >= 20)) || die "only $steps steps of $phase"
    while ((count < $(rounds 25))); do
        ((++tries < 50)) || die "only $count kills fell in $phase"
        rm out.h5
        # The steps vary a little from run to run, so one may end before its moment.
        killable 2 "$phase" $((1 + RANDOM % steps)) && continue
        equal "$(cat killed)" "$phase"
        count=$((count + 1))
        [[ ! -e out.h5 ]] || same_tables whole.h5 out.h5
        ranks=$((count % 8 == 0 ? 3 : 1))
        if [[ -e out.h5 && -z $(compgen -G 'saved/.*-output-*') ]]; then
            resume $ranks in.csv --overwrite # it had all but ended
        else
            resume $ranks in.csv
        fi
        ! grep damaged stderr.log || die "a kill damaged the checkpoint"
        equal "$(find . -name '.out.h5*')" ""
    done
}

test_kills_while_mapping() { kills mapping 1; }
test_kills_while_shuffling() { kills shuffling 2; }
test_kills_while_saving() { kills saving 3; }
test_kills_while_writing() { kills writing 4; }
