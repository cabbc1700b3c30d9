# shellcheck shell=bash
# Bad input and bad plugins, and what a run tells the user.
# shellcheck source=tests/e2e/resuming.sh
. "$ROOT/tests/e2e/resuming.sh"

FAULTY=$ROOT/tests/plugins/faulty.c

# refused PATTERN RANKS ARGUMENT...: the run fails with one message, and leaves no output.
refused() {
    fails "${STATUS:-1}" "$1" on "${@:2}" -o out.h5
    equal "$(wc -l <stderr.log) $(find . -name '*out.h5*')" "1 "
}

test_a_missing_file_and_an_unknown_column() {
    table 1 10 >in.csv
    for count in 1 3; do
        refused 'absent.csv' $count stats --of x in.csv absent.csv
        refused "nmae.*name" $count stats --by nmae --of x in.csv
    done
}

test_the_first_bad_cell_is_named_at_any_chunk_size() {
    { printf 'note,n\n"two\nlines",1\n\n' && seq -f 'x,%g' 3000; } | sed '1500s/$/th/; 1503s/$/rd/; 2900s/$/nd/' >in.csv
    sed '10s/$/st/' in.csv >later.csv
    gzip -k in.csv
    local cell="'n'.*1496th|1496th.*'n'"
    for size in 1 13 1K 1M; do
        refused "in.csv:1500: .*($cell)" 1 "$FAULTY" in.csv later.csv --chunk-size $size
    done
    refused "in.csv:1500: .*($cell)" 3 "$FAULTY" in.csv later.csv --chunk-size 13
    refused "in.csv.gz:1500: .*($cell)" 3 "$FAULTY" in.csv.gz later.csv
}

test_a_row_that_the_job_refuses_is_named() {
    { echo n && seq 3000; } | sed '2000s/^/-/; 2500s/^/-/' >in.csv
    refused 'in.csv:2000: a negative number' 1 "$FAULTY" in.csv
    refused 'in.csv:2000: a negative number' 3 "$FAULTY" in.csv --chunk-size 50
}

test_an_unclosed_quote() {
    table 1 5000 | sed '3000s/^/"/' >in.csv
    refused 'in.csv:3000: .*quote' 1 stats --by name --of x in.csv
    refused 'in.csv:3000: .*quote' 3 stats --by name --of x in.csv --chunk-size 500
}

# goes_wrong PLACE HOW RANKS [OPTION...]
goes_wrong() {
    local callback pattern
    case $1 in
    setup | end) callback=$1 ;;
    map | kept) callback=map ;;
    driver | between | last) callback=driver ;;
    *) callback=reducer ;;
    esac
    case $2 in
    fail) pattern="gave up in $1" ;;
    exit) pattern="job faulty called exit\(\) in its $callback" ;;
    *) pattern="job faulty crashed in its $callback" ;;
    esac
    [[ $1 != map && $1 != end ]] || pattern="in.csv.*: $pattern"
    [[ $1 != map || $2 == fail ]] || pattern="in.csv, bytes [0-9]+ to [0-9]+: ${pattern#*: }"
    [[ -e in.csv ]] || { echo n && seq 2000; } >in.csv
    rm -f culprit
    refused "$pattern" "$3" "$FAULTY" in.csv --chunk-size 100 --where "$1" --how "$2" "${@:4}"
}

PLACES=(setup driver map end add merge finish walk between kept last)

test_a_plugin_goes_wrong_in_one_process() {
    for place in "${PLACES[@]}"; do
        for how in fail crash exit; do
            # Saving each chunk by itself gives one process something to merge.
            goes_wrong "$place" $how 1 --checkpoint "$place-$how" --checkpoint-every 0 --chunk-size 2K
        done
    done
    goes_wrong map abort 1
    goes_wrong map overflow 1
}

# Each place in one way, in turn.
goes_wrong_on_ranks() {
    local ways=(fail crash exit) turn=$1
    for place in "${PLACES[@]}"; do
        goes_wrong "$place" "${ways[turn++ % 3]}" 3 --checkpoint "$place" --checkpoint-every 0 "${@:2}"
    done
}

test_a_plugin_goes_wrong_on_one_rank() { goes_wrong_on_ranks 0 --alone; }
test_a_plugin_goes_wrong_on_all_ranks() { goes_wrong_on_ranks 1; }

# Quoted fields hold rows that would count, fail, or widen a column, were a chunk to start there.
test_rows_inside_quotes_are_not_rows() {
    for fake in 'x,5' 'x,-5' 'x,five' 'x,5,5'; do
        awk -v fake="$fake" 'BEGIN {
            print "note,n"
            for (i = 1; i <= 3000; i++) {
                if (i != 2000) { print "x," i; continue }
                print "\""
                for (j = 0; j < 40000; j++) print fake
                print "end\"," i
            }
        }' >in.csv
        for count in 1 3; do
            prints $'count,sum\n3000,4501500' first_two $count stats --of n in.csv --chunk-size 5K
        done
        prints "digit,n$(printf '\n%s,300' {0..9})" first_two 1 "$FAULTY" in.csv --chunk-size 5K
        on 1 "$FAULTY" in.csv --chunk-size 5K --bad-rows skip --overwrite -o out.h5
        equal "$(counter out.h5 rows_read) $(counter out.h5 rows_skipped)" "3000 0"
    done
    echo x,last >>in.csv
    rm out.h5
    refused 'in.csv:43003: .*last' 3 "$FAULTY" in.csv --chunk-size 5K
}

first_two() {
    on "$@" -o - | cut -d , -f 1,2
}

test_empty_input_and_more_ranks_than_rows() {
    : >empty.csv
    echo name,id,x >header.csv
    table 1 1 >one.csv
    for input in empty header one; do
        on 1 "$EVERY_STAGE" $input.csv -o $input-1.h5
        on 4 "$EVERY_STAGE" $input.csv -o $input-4.h5 --chunk-size 1
        prints "$(rankfold show $input-1.h5 --table joined)" rankfold show $input-4.h5 --table joined
    done
    same_tables one-1.h5 one-4.h5
    equal "$(counter empty-4.h5 rows_read) $(counter header-4.h5 rows_read) $(counter one-4.h5 rows_read)" "0 0 1"
}

test_the_summary_is_one_plain_line() {
    table 1 2000 | sed '5s/,4,/,four,/' >in.csv
    local job=("$EVERY_STAGE" in.csv --bad-rows skip --overwrite -o out.h5)
    says '^Read 1,999 rows, 3[0-9.]+ kB, in [0-9.]+ s on 2 ranks; skipped 1 bad row .*The result is in out.h5$' \
        on 2 "${job[@]}"
    ! grep -q '[[:cntrl:]]' stderr.log || die "control characters under a pipe"
    equal "$(grep -c ^Read stderr.log) $(on 1 "${job[@]}" --quiet 2>&1)" "1 "
}

# The gate holds the run until the bar has been seen.
test_a_terminal_gets_a_bar_that_is_cleared() {
    cp "$ROOT/tests/data/flights.csv" .
    local gated="$ROOT/tests/plugins/gated.c flights.csv --from 100000 --chunk-size 20K --overwrite -o out.h5"
    for start in 'rankfold run -n 2' 'mpirun --oversubscribe --bind-to none -np 2 rankfold run'; do
        rm -f gate screen
        script -qefc "$start $gated" screen >/dev/null &
        await grep -Eqs 'gated \[#+\.+\] [0-9]+%, [0-9.]+ [kM]?B/s, .* left' screen
        touch gate
        wait $!
        grep -q $'\r\e\\[KRead 3,007 rows' screen || die "$(cat -v screen)"
    done
}

# The column is text while it is empty, and text again after the number.
test_a_misfit_may_leave_the_type_as_it_was() {
    awk 'BEGIN { print "k,v"; for (i = 1; i <= 11000; i++) print "a," (i == 9000 ? 1 : i == 11000 ? "x" : "") }' >in.csv
    on 1 convert in.csv -o out.csv
    tr -d '"' <out.csv | cmp in.csv
}
