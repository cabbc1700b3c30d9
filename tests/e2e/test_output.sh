# shellcheck shell=bash
# What is written, as other programs and our own readers see it, and what is left when writing fails.

KINDS=$ROOT/tests/plugins/kinds.c
MANY=180000 # rows, for the ranks after the first to hold enough to write together

numbers() {
    { echo n && seq 0 $(($1 - 1)); } >numbers.csv
}

check_kinds() {
    /usr/bin/python3 "$ROOT/tests/e2e/check_kinds.py" "$@"
}

nothing_hidden() {
    [[ -z $(find "${1:-.}" -name '.?*') ]] || die "left behind: $(find "${1:-.}" -name '.?*')"
}

test_other_programs_read_every_kind_of_column() {
    numbers 300
    for file in out.h5 out.csv out.tsv out.jsonl; do
        rankfold run "$KINDS" numbers.csv -o $file
    done
    rankfold run "$KINDS" numbers.csv -o small.h5 --narrow --compress
    check_kinds 300 out.h5 small.h5 out.csv out.tsv out.jsonl

    h5dump -g /result out.h5 >dump
    grep -q 'DATASET "km%2Fh"' dump
    grep -qF '"3:0.5 7:1"' dump
    h5dump -H -d /result/word out.h5 | grep -q 'STRSIZE 9;'
    h5dump -H -d /result/essay out.h5 | grep -m1 STRSIZE | grep -q H5T_VARIABLE
    h5dump -H -p -d /result/byte small.h5 >dump
    grep -q H5T_STD_U8LE dump
    grep -q DEFLATE dump
    h5dump -a /run/command out.h5 | grep -q 'numbers.csv -o out.h5'
    nothing_hidden
}

test_ranks_write_the_same_hdf5_as_one() {
    numbers $MANY
    local job=(run "$KINDS" numbers.csv --reduce shuffle --chunk-size 100K)
    rankfold "${job[@]}" -n 1 -o one.h5
    ranks 3 "${job[@]}" -o three.h5
    same_result one.h5 three.h5
    ranks 3 "${job[@]}" -o packed.h5 --compress --narrow
    check_kinds $MANY packed.h5
    (($(stat -c %s packed.h5) < $(stat -c %s one.h5)))
    nothing_hidden
}

test_ranks_write_the_same_export_as_one() {
    numbers 40000
    local job=(run "$KINDS" numbers.csv --reduce shuffle --chunk-size 10K)
    rankfold "${job[@]}" -n 1 -o one.csv
    ranks 3 "${job[@]}" -o three.csv
    cmp one.csv three.csv
    ranks 3 "${job[@]}" -o - | cmp one.csv
    rankfold "${job[@]}" -n 1 >one.out
    ranks 3 "${job[@]}" | cmp one.out
    [[ $(wc -l <one.out) == 43 && $(tail -n 1 one.out) == '(first 40 of 40,000 rows)' ]]
    nothing_hidden
}

test_rank_0_writes_for_hosts_that_do_not_see_the_folder() {
    { echo a,b,c,d && seq -f '%g,1,2,3' 400000; } >in.csv
    mkdir here there
    for file in out.h5 out.csv; do
        local job=(run convert "$PWD/in.csv" --reduce shuffle --chunk-size 100K -o "$file")
        (cd here && ranks 1 "${job[@]}" : -np 1 -wdir "$OLDPWD/there" rankfold "${job[@]}")
        rankfold run convert here/$file -o - | cmp in.csv
    done
    rmdir there
}

test_our_readers_get_back_the_same_values() {
    numbers 300
    local columns=n,word,essay,km/h,byte,at,day
    rankfold run "$KINDS" numbers.csv -o out.h5 --narrow --compress
    rankfold run convert --columns $columns out.h5 -o direct.h5
    rankfold run "$KINDS" numbers.csv -o direct.jsonl
    rankfold run convert out.h5 -o again.jsonl
    cmp direct.jsonl again.jsonl
    for ending in csv tsv jsonl; do
        rankfold run "$KINDS" numbers.csv -o out.$ending
        rankfold run convert --columns $columns out.$ending -o $ending.h5
        same_result direct.h5 $ending.h5
    done
}

test_rows_of_nothing_survive_csv() {
    printf '%s\n' '{"a":"NA","b":1}' '{"a":null,"b":null}' '{"a":"x","b":2}' >in.jsonl
    for columns in a,b a b; do
        rankfold run convert --columns $columns in.jsonl -o out.csv --overwrite
        prints "$(rankfold run convert --columns $columns in.jsonl)" rankfold run convert out.csv
    done
}

test_wide_tables_and_odd_names() {
    local long
    long=$(printf 'é%.0s' {1..200})
    { echo "a/b,.,50%,%2F,$long,$(seq -f 'c%g' -s, 400)" && seq -s, 405 && seq -s, 2 406; } >in.csv
    rankfold run convert in.csv -o out.h5
    rankfold run convert out.h5 -o - | cmp in.csv
    h5ls out.h5/result/%252F
}

test_empty_result() {
    echo n >numbers.csv
    ranks 2 run "$KINDS" numbers.csv -o out.h5 --compress
    h5dump -H -d /result/pair out.h5 | grep -qF '( 0, 2 )'
    [[ $(rankfold show out.h5 | tail -n 1) == '(0 rows)' ]]
    prints n,word,essay,km/h,byte,at,day,pair_1,pair_2,entries \
        rankfold run "$KINDS" numbers.csv -o -
}

test_bytes_that_are_not_text_are_never_lost() {
    local job=(run "$ROOT/tests/plugins/raw_bytes.c" in.bin)
    printf 'ab\0\0\377\376%%x%%41z' >in.bin
    rankfold "${job[@]}" -o out.h5 2>log
    grep -q "column 'raw'.*%XX" log
    h5dump -d /result/raw out.h5 | grep -qF '"ab%00%00", "%FF%FE%x", "%2541z"'
    rankfold run convert out.h5 -o back.txt
    tr -d '\n' <back.txt | cmp in.bin
    rankfold "${job[@]}" -o out.txt
    tr -d '\n' <out.txt | cmp in.bin
    fails 1 "column 'raw' holds bytes that are not UTF-8" rankfold "${job[@]}" -o out.jsonl
    [[ ! -e out.jsonl ]]
}

test_terminal_table_is_aligned_and_safe() {
    printf 'name,n\n日本語,1\n"\033[2J\n",\ncafé,1200\n' >in.csv
    prints 'name          n
---------  ----
日本語        1
\x1b[2J\n  null
café       1200
(3 rows)' rankfold run convert in.csv
}

test_tables_left_out_are_named() {
    rankfold run flights "$ROOT/tests/data/flights.csv" -o out.csv 2>log
    grep -q 'left out: per_year, totals' log
}

test_outputs_that_are_refused() {
    numbers 3
    echo precious >out.csv
    mkdir folder.h5
    fails 1 'out.csv exists; add --overwrite' rankfold run convert numbers.csv -o out.csv
    fails 1 'not a regular file' rankfold run convert numbers.csv -o folder.h5 --overwrite
    fails 1 'no folder nowhere' rankfold run convert numbers.csv -o nowhere/out.h5
    fails 2 'must end in .h5' rankfold run convert numbers.csv -o out.parquet
    fails 1 'another run is writing out.h5' \
        flock .out.h5.rankfold-lock rankfold run convert numbers.csv -o out.h5
    prints precious cat out.csv
}

test_overwriting_keeps_links_and_privacy_and_clears_leftovers() {
    numbers 3
    install -m 600 /dev/null real.csv
    ln -s real.csv link.csv
    touch .real.csv.rankfold-{lock,partial,partial1}
    rankfold run convert numbers.csv -o link.csv --overwrite
    cmp numbers.csv real.csv
    [[ -L link.csv && $(stat -c %a real.csv) == 600 ]]
    nothing_hidden
}

test_failed_write_to_standard_output() {
    numbers 3
    for arguments in '' '-o -'; do
        fails 1 'cannot write standard output: No space' \
            bash -c "rankfold run convert numbers.csv $arguments >/dev/full"
    done
}

limited() {
    (ulimit -f "$1" && shift && exec "$@")
}

test_file_size_limit_at_any_point_leaves_the_earlier_output() {
    numbers 2000
    for file in out.h5 out.csv; do
        rankfold run "$KINDS" numbers.csv -o $file
        cp $file earlier
        local size=$(($(stat -c %s $file) / 1024))
        for limit in 1 $((size / 4)) $((size / 2)) $((size - 20)) $((size - 5)); do
            fails 1 "cannot write $file: File too large" \
                limited $limit rankfold run "$KINDS" numbers.csv -o $file --overwrite
            cmp earlier $file
            nothing_hidden
        done
    done
}

# Run in a mount namespace of its own.
fill_small_disks() {
    local job=(run "$KINDS" numbers.csv --reduce shuffle --chunk-size 100K --overwrite)
    mount -t tmpfs -o size=4m tmpfs disk
    for output in out.h5 'out.h5 --compress' out.csv; do
        echo earlier >"disk/${output% *}"
        # shellcheck disable=SC2086 # a name and perhaps an option
        fails 1 'cannot write disk/out.*: No space left' ranks 3 "${job[@]}" -o disk/$output
        ! grep -Ei 'HDF5|signal|mca_' stderr.log || die "noise beside the message"
        prints earlier cat "disk/${output% *}"
        nothing_hidden disk
    done
}

test_full_disk_under_mpirun() {
    mkdir disk
    unshare -rm mount -t tmpfs tmpfs disk || skip "mounting is not allowed"
    numbers $MANY
    # shellcheck disable=SC2016 # the inner shell expands these
    unshare -rm bash -ec '. "$ROOT/tests/e2e/lib.sh"; . "$1"; fill_small_disks' - "${BASH_SOURCE[0]}"
}
