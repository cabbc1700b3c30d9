# shellcheck shell=bash
# shellcheck disable=SC2016 # the commands' own shells expand their variables
# stream and each.

SUM='awk -F"\t" '\''$1 "" != key && NR > 1 { print key "\t" sum; sum = 0 }
    { key = $1 ""; sum += $2 } END { if (NR) print key "\t" sum }'\'
WORDS='tr -cs a-z "\n" | sed -n "s/..*/&\t1/p"'

# rows ARGUMENT...: the rows that a run prints as CSV, without quotes.
rows() {
    "$@" -o - | tail -n +2 | tr -d '"'
}

test_stream_equals_the_pipeline() {
    cat >mapper.py <<'END'
import sys
for line in sys.stdin:
    for word in line.split():
        if word.isalpha():
            print(f"{word}\t{len(line)}")
END
    # Its answer depends on the order of a key's values too.
    cat >reducer.py <<'END'
import itertools, sys
for key, pairs in itertools.groupby((line.split() for line in sys.stdin), lambda pair: pair[0]):
    print(key, "-".join(pair[1] for pair in pairs), sep="\t")
END
    local book=$ROOT/tests/data/book.txt expected count
    local mapper='/usr/bin/python3 -S mapper.py' reducer='/usr/bin/python3 -S reducer.py'
    expected=$($mapper <"$book" | LC_ALL=C sort | $reducer | tr '\t' ,)
    for count in 1 2 3; do
        prints "$expected" rows ranks "$count" run stream --mapper "$mapper" --reducer "$reducer" \
            --chunk-size "$(($(wc -c <"$book") / (2 * count + 1)))" "$book"
    done
}

test_stream_combines_without_changing_the_answer() {
    local book=$ROOT/tests/data/book.txt expected
    expected=$(sh -c "$WORDS" <"$book" | LC_ALL=C sort | sh -c "$SUM" | tr '\t' ,)
    prints "$expected" rows rankfold run stream --mapper "$WORDS" --reducer "$SUM" \
        --combiner "touch combined; $SUM" --chunk-size 500 "$book"
    [[ -e combined ]]
}

test_stream_keeps_lines_as_they_are() {
    printf 'b\t2\tx\n\nb\na\t\nb\t1' >in.txt
    prints $',\na,\nb,\nb,1\nb,2\tx' rows rankfold run stream --chunk-size 1 in.txt
    prints $'b,2\tx\n,\nb,\na,\nb,1' rows rankfold run stream --reducer NONE --chunk-size 1 in.txt
    prints $'<>,\n<a:>,\n<b>,\n<b:1>,\n<b:2:x>,' \
        rows rankfold run stream --reducer 'sed "s/\t/:/g; s/.*/<&>/"' in.txt
    prints 5, rows ranks 3 run stream --reducer 'wc -l' --one-reducer --chunk-size 1 in.txt
    : >empty.txt
    prints key,value rankfold run stream --mapper false --reducer false empty.txt -o -
    prints 0, rows ranks 3 run stream --mapper true --reducer 'wc -l' --one-reducer in.txt
}

test_stream_never_deadlocks() {
    seq 300000 >in.txt
    # Fills both of its pipes before it reads, and then reads only one line.
    prints 100001, rows rankfold run stream -n 1 --chunk-size 10M --reducer 'wc -l' in.txt \
        --mapper 'yes reporter:status:busy | head -n 50000 >&2; seq 100000; head -n 1'
    prints 1000001, rows rankfold run stream -n 1 --chunk-size 10M --reducer 'wc -c' in.txt \
        --mapper 'head -c 1000000 /dev/zero | tr "\0" x'
}

test_stream_retries_count_once() {
    printf '%s\n' a b >'in put.txt'
    cat >flaky.sh <<'END'
sed "s|$|\t${mapreduce_map_input_file##*/}|"
echo reporter:counter:Lines,seen,21 >/dev/stderr
echo reporter:counter:Lines,seen,21 >/dev/stderr
echo try >>tries
echo "attempt $(wc -l <tries)" >&2
[ "$(wc -l <tries)" -gt 2 ]
END
    rankfold run stream -n 1 --mapper 'sh flaky.sh' 'in put.txt' -o out.h5 2>errors
    prints $'a,in put.txt\nb,in put.txt' rows rankfold run convert out.h5
    prints 'attempt 3' grep -E 'attempt|reporter' errors
    rows rankfold run convert --table run/counters out.h5 | grep -qx Lines.seen,42

    rm tries
    fails 1 'mapper `sh flaky.sh` failed with status 1 after 2 tries' \
        rankfold run stream -n 1 --retries 1 --mapper 'sh flaky.sh' 'in put.txt' -o failed.h5
    grep -q 'attempt 2' stderr.log
    [[ ! -e failed.h5 ]]
    fails 1 'reducer.*status 137' ranks 2 run stream --reducer 'kill -9 $$' 'in put.txt'
}

test_each_passes_items_as_arguments() {
    mkdir in
    touch 'in/$(touch hacked)' 'in/a b; c' 'in/it'\''s *'
    prints $'in/$(touch hacked),0,<in/$(touch hacked)>\nin/a b; c,0,<in/a b; c>\nin/it\'s *,0,<in/it\'s *>' \
        rows rankfold run each --command $'printf "<%s>"\n' in
    [[ ! -e hacked ]]
    fails 2 'cannot end in' rankfold run each --command 'true; ' in
    fails 2 'cannot end in a comment' rankfold run each --command 'wc -l # count' in
    fails 2 'define a function' rankfold run each --command 'cp {} {}.old' in
    fails 2 'define a function' rankfold run each --command 'cat "$1" | wc -l' in
    echo 'a b' >pair.txt
    prints 'pair.txt,0,a' rows rankfold run each --command "awk '{} { print \$1 } # first'" pair.txt
}

test_each_keeps_input_order_and_reports_failures() {
    printf '0.2\r\n\r\nx\r\n0\r\n0.01' >in.txt
    fails 1 "failed for 1 of 4 items, such as 'x'" ranks 3 run each --lines in.txt -o out.csv \
        --retries 2 --command 'nap() { echo "$1" >>calls; sleep "$1" 2>&- || exit 7; echo ok; }; nap'
    prints $'input,status,output\n0.2,0,ok\nx,7,\n0,0,ok\n0.01,0,ok' tr -d '"' <out.csv
    prints $'0\n0.01\n0.2\nx\nx\nx' env LC_ALL=C sort calls
}

test_each_spreads_lines_over_the_ranks() {
    seq 3 >in.txt
    # No item can end until all three have begun.
    prints $'1,0,ok\n2,0,ok\n3,0,ok' rows ranks 3 run each --lines in.txt --command \
        'meet() { touch "$1"; until [ -e 1 ] && [ -e 2 ] && [ -e 3 ]; do sleep 0.02; done; echo ok; }; meet'
}

test_commands_start_clean() {
    echo item >in.txt
    cat >inspect.sh <<'END'
env | grep -E '^(OMPI|PMIX|ORTE)_'
cat
for descriptor in $(seq 3 9) $(seq 11 99); do [ ! -e "/proc/$$/fd/$descriptor" ] || echo open; done
grep -Ec '^Sig(Blk|Ign):.*0000000$' /proc/self/status
END
    prints item,0,2 rows ranks 2 run each --lines --command 'sh inspect.sh' in.txt 7<inspect.sh
}

is_gone() {
    [[ ! -e /proc/$1 ]] || grep -qs '^State:.Z' "/proc/$1/status"
}

test_commands_do_not_outlive_the_run() {
    echo item >in.txt
    local signal run
    for signal in TERM KILL; do
        rm -f pid
        rankfold run each -n 1 --lines in.txt -o out.h5 \
            --command 'trap "" TERM; sleep 100 & echo $! >pid; wait; :' &
        run=$!
        await test -s pid
        kill -s "$signal" "$run"
        ! wait "$run" || die "a stopped run succeeded"
        await is_gone "$(cat pid)"
        [[ ! -e out.h5 ]]
    done
}

test_each_incremental_runs_only_new_and_failed_items() {
    local run=(rankfold run each --lines --incremental in.txt -o out.csv
        --command 'try() { echo "$1" >>calls; cat "$1"; }; try')
    printf '%s\n' a b c >in.txt
    echo A >a
    echo C >c
    fails 1 'failed for 1 of 3' "${run[@]}"
    rm calls
    echo B >b
    echo D >d
    echo d >>in.txt
    "${run[@]}"
    prints $'b\nd' sort calls
    prints $'input,status,output\na,0,A\nb,0,B\nc,0,C\nd,0,D' cat out.csv
    rm calls
    "${run[@]}"
    [[ ! -e calls ]]
}

# stopped ARGUMENT...: a run that is told to stop once the file `waiting` appears.
stopped() {
    local run status=0
    rankfold run -n 2 "$@" &
    run=$!
    await test -e waiting
    kill -s TERM "$run"
    wait "$run" || status=$?
    [[ $status == 75 ]] || die "status $status, not 75"
}

test_stream_resumes_after_a_stop_in_the_reducer() {
    printf '%s\n' b a c a >in.txt
    local job=(stream in.txt --chunk-size 2 --checkpoint saved -o out.txt --mapper 'tee -a mapped'
        --reducer 'uniq; [ -e resumed ] || { touch waiting; sleep 100; }')
    stopped "${job[@]}"
    touch resumed
    ranks 3 run "${job[@]}"
    prints $'a\nb\nc' cut -f 1 out.txt
    prints 4 grep -c '' mapped
}
