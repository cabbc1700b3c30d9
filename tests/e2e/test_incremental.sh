# shellcheck shell=bash
# --incremental and --watch. Each result must be that of a fresh run.
# shellcheck source=tests/e2e/resuming.sh
. "$ROOT/tests/e2e/resuming.sh"

JOB=("$EVERY_STAGE" in)

# round RANKS [OPTION...]: an incremental run. $READ is how many rows every_stage.c read in it.
round() {
    : >mapped
    on "$1" "${JOB[@]}" --incremental -o out.h5 "${@:2}" 2>stderr.log || die "$(cat stderr.log)"
    READ=$(mapped files)
}

is_fresh() {
    on 1 "${JOB[@]}" --quiet --overwrite -o fresh.h5
    same_tables fresh.h5 out.h5
}

# folds ROWS RANKS [OPTION...]: a round reads so many rows, and gives a fresh run's tables.
folds() {
    round "${@:2}"
    [[ $READ == "$1" ]] || die "read $READ rows, not $1, at line ${BASH_LINENO[0]}: $(cat stderr.log)"
    is_fresh
}

start_with() {
    mkdir in
    table 1 "$1" >in/m.csv
    folds "$1" 1 --chunk-size 4K
}

test_new_files_and_appended_records_are_all_that_is_read() {
    start_with 3000
    folds 0 1
    table 3001 3500 >in/z.csv
    folds 500 3 --chunk-size 1K
    table 4001 4200 | tee in/a.csv >in/p.csv
    rows 5001 5100 >>in/m.csv
    folds 500 2 --chunk-size 100
    table 6001 6050 | head -c -1 | gzip >in/b.csv.gz
    : >in/c.csv
    echo name,id,x >in/d.csv
    folds 50 1
    table 7001 7010 >>in/c.csv
    rows 8001 8010 >>in/d.csv
    folds 20 1
    equal "$(counter out.h5 rows_read) $(counter out.h5 files)" "4070 4070"
    (($(counter out.h5 bytes_resumed) > 50000))
}

test_a_last_line_with_no_line_end_is_counted_but_not_saved() {
    for size in 1M 7; do
        rm -rf in out.h5*
        start_with 100
        printf 'k1,101,1' >>in/m.csv
        folds 1 1 --chunk-size $size
        printf '23.5' >>in/m.csv
        folds 1 1 --chunk-size $size
        printf '\nk2,102,7\nk3,103,8' >>in/m.csv
        folds 3 2 --chunk-size $size
        printf '\n' >>in/m.csv
        folds 1 1 --chunk-size $size
        folds 0 1
    done
}

# leaves_out START REST: a line that is half written is left out, and counts once it is whole.
leaves_out() {
    for size in 1M 5; do
        round 1
        cp out.h5 before.h5
        printf '%b' "$1" >>in/m.csv
        round 1 --chunk-size $size
        grep -q 'in/m.csv look half written' stderr.log || die "no note on '$1': $(cat stderr.log)"
        same_tables before.h5 out.h5
        printf '%b' "$2" >>in/m.csv
        round 1 --chunk-size $size
        is_fresh
    done
}

test_a_half_written_line_waits_for_the_next_run() {
    start_with 100
    leaves_out 'k1,10' '1,2.5\n'
    leaves_out 'k1,101,1e' '3\n'
    leaves_out '"open' ' quote",102,1\n'
    leaves_out '"two\nk9,9,9\nlines\n' '",103,1\n'
}

test_json_lines_and_text_grow_too() {
    mkdir in
    JOB=(stats --by k --of v in)
    printf '{"k":"a","v":1}\n{"k":"b","v":2}\n{"k":"a","v' >in/m.jsonl
    round 1
    printf '":5}\n{"k":"c","v":2}' >>in/m.jsonl
    round 1
    is_fresh
    rm -r in/* out.h5*
    JOB=(wordcount in)
    printf 'one two\nthree fo' >in/m.txt
    round 1
    is_fresh
    printf 'ur five\nsix' >>in/m.txt
    round 2 --chunk-size 3
    is_fresh
}

# Without its last save, the checkpoint is as a kill just before that would have left it.
test_text_that_grows_after_a_kill() {
    mkdir in
    JOB=(wordcount in)
    echo one two >in/m.txt
    round 1 --checkpoint-every 0
    rm "$(find out.h5.ckpt -name '*-map-*' -printf '%T@ %p\n' | sort -n | tail -n 1 | cut -d ' ' -f 2)"
    echo three >>in/m.txt
    round 1
    is_fresh
}

test_records_of_several_lines_wait_until_whole() {
    mkdir in
    JOB=("$ROOT/tests/plugins/kmers.c" in)
    printf '@1\nACGTAC\n+\n@IIIII\n@2\nGGGT' >in/m.fastq
    round 1 --chunk-size 5
    printf 'TT\n+\n' >>in/m.fastq
    round 2 --chunk-size 5
    printf 'IIIIII\n@3\nTTTTA\n+\nIIIII' >>in/m.fastq
    round 1 --chunk-size 3
    is_fresh
}

test_a_wider_type_widens_what_was_saved() {
    start_with 5000
    rm -r out.h5*
    JOB=(convert in)
    round 1
    printf 'k1,5001,1\nk2,1.5,2' >>in/m.csv
    round 2 --chunk-size 4K
    is_fresh
    printf '\n' >>in/m.csv
    round 1
    is_fresh
    table 1 10 | sed '$s/,10,/,ten,/' >in/z.csv
    round 3 --chunk-size 4K
    is_fresh
}

test_a_last_line_does_not_widen_for_good() {
    JOB=(convert in)
    for size in 20000 5; do
        rm -rf in out.h5*
        mkdir in
        table 1 $size >in/m.csv
        printf 'k1,1,-' >>in/m.csv
        round 1
        is_fresh
        printf '5\n' >>in/m.csv
        round 1
        is_fresh
    done
}

# recounts PATTERN CHANGE
recounts() {
    eval "$2"
    round 1 --quiet
    grep -Eq "$1.*recounting everything" stderr.log || die "after $2: $(cat stderr.log)"
    equal "$(counter out.h5 bytes_resumed)" 0
    is_fresh
}

test_any_other_change_means_a_recount() {
    start_with 5000
    table 1 50 | tee in/a.csv | gzip >in/z.csv.gz
    folds 100 1
    recounts 'in/m.csv has changed' 'sed -i 2500s/^k/j/ in/m.csv'
    recounts 'in/m.csv has changed' 'sed -i 2s/^k/j/ in/m.csv; rows 1 5 >>in/m.csv'
    recounts 'in/m.csv has changed' 'sed -i 5000s/^k/j/ in/m.csv; rows 1 5 >>in/m.csv'
    recounts 'in/m.csv has changed' 'sed -i 100d in/m.csv'
    recounts 'in/z.csv.gz has changed' 'rows 1 5 | gzip >>in/z.csv.gz'
    recounts 'in/a.csv is no longer' 'rm in/a.csv'
    equal "$(find out.h5.ckpt -name '*-map-*' | wc -l)" 1
}

test_many_rounds_leave_few_files() {
    JOB+=(--bad-rows skip)
    start_with 200
    for i in {1..20}; do
        if ((i % 3 == 0)); then
            table 1 21 | sed '5s/,4,/,four,/' >"in/$((i * 7 % 10))-$i.csv"
        else
            rows 1 21 | sed '9s/,9,/,nine,/' >>in/m.csv
        fi
        round $((i % 10 == 0 ? 3 : 1)) --chunk-size $((i * 37))
        equal "$READ" 20
    done
    is_fresh
    (($(find out.h5.ckpt -type f | wc -l) < 16)) || die "$(ls -A out.h5.ckpt)"
}

test_a_kill_or_a_stop_leaves_the_last_result() {
    start_with 2000
    for trip in "files 500 $(kill -l KILL)" "files 500 $(kill -l USR1)" "join 1 $(kill -l KILL)" "join 1 $(kill -l USR1)"; do
        cp out.h5 before.h5
        rows 1 1000 >>in/m.csv
        TRIP=$trip on 1 "${JOB[@]}" --incremental -o out.h5 --chunk-size 2K --checkpoint-every 0 && die "not stopped"
        cmp before.h5 out.h5
        rows 1 10 >>in/m.csv
        round 2
        ((READ < 1000)) || die "read $READ rows after $trip"
        is_fresh
    done
}

test_only_its_own_output_is_replaced() {
    start_with 10
    echo precious >other.h5
    fails 1 'other.h5 exists' on 1 "${JOB[@]}" --incremental --checkpoint out.h5.ckpt -o other.h5
}

has_rows() {
    [[ -e out.h5 && $(counter out.h5 rows_read) == "$1" ]]
}

test_watch_follows_the_input_until_stopped() {
    mkdir in
    table 1 100 >in/m.csv
    rankfold run "${JOB[@]}" -n 2 --watch 0.05 -o out.h5 2>watch.log &
    local watcher=$! status=0
    # shellcheck disable=SC2064 # the id is known now
    trap "kill $watcher 2>/dev/null || true" EXIT
    await has_rows 100
    rows 101 150 >>in/m.csv
    await has_rows 150
    table 151 160 >new.csv
    mv new.csv in/a.csv
    await has_rows 160
    kill -s TERM "$watcher"
    wait "$watcher" || status=$?
    equal "$status $(mapped files)" "0 160"
    is_fresh
}

# with_job SUMMARY REVISION: prints how many bytes the run took from its checkpoint.
with_job() {
    echo "#include <rankfold.h>
        RF_JOB(.summary = \"$1\", .revision = \"$2\", .reads = \"x int\", .reduce = \"sum(int)\");" >job.c
    rankfold run job.c in.csv --incremental -o out.h5 --quiet
    rankfold run convert out.h5 --table /run/counters -o - --quiet | awk -F, '
        $1 == "bytes_resumed" { bytes = $2 } END { print bytes + 0 }'
}

test_a_revision_keeps_the_state_through_a_rebuild() {
    printf 'x\n1\n2\n' >in.csv
    prints 0 with_job first 1
    prints 6 with_job rebuilt 1
    prints 0 with_job rebuilt 2
}

# stored_round FORMAT NAME JOB...: adds rows to those that tests/data/checkpoints/FORMAT/NAME has.
stored_round() {
    rm -rf saved
    cp -r "$ROOT/tests/data/checkpoints/$1/$2" saved
    table 1 30 >a.csv
    touch -d 2026-01-01T00:00:00Z a.csv
    table 31 200 >b.csv
    on 2 "${@:3}" --memory 1G --incremental --checkpoint saved --overwrite -o out.h5
}

resumes_stored() {
    stored_round "$@"
    equal "$(counter out.h5 bytes_resumed)" "$(wc -c <a.csv)"
    on 1 "${@:3}" --quiet --overwrite -o fresh.h5
    same_tables fresh.h5 out.h5
}

# A failure here means that a saved layout has changed, which needs a new format and a migration.
test_stored_checkpoints_still_resume() {
    resumes_stored 2 stats stats --by name --of x a.csv b.csv
    resumes_stored 2 sort convert --sort x a.csv b.csv
    resumes_stored 2 describe describe a.csv b.csv
    resumes_stored 2 sql sql "SELECT id % 3 AS k, median(x), count(DISTINCT name), corr(x, id),
        arg_max(name, x) FROM '[ab].csv' GROUP BY 1"
}

test_an_unknown_checkpoint_format_is_refused() {
    fails 1 'checkpoint format 1, not 2' stored_round 1 sort convert --sort x a.csv b.csv
}
