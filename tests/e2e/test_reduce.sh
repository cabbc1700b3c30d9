# shellcheck shell=bash
# Aggregates, the tree and the shuffle, spilling, sorting, users' reducers and joins.

TABLE=$ROOT/tests/plugins/table.c

# agrees_everywhere GROUP JOB...: whatever the ranks, chunks, memory and strategy, the same bits as
# the plain run, which is left in one.h5.
agrees_everywhere() {
    local group=$1 way count options
    shift
    rankfold run "$@" -n 1 -o one.h5 --overwrite --quiet
    for way in "2 --reduce shuffle" "3 --reduce tree --memory 1M --chunk-size 5000" \
        "7 --reduce shuffle --memory 1M --chunk-size 777"; do
        read -r count options <<<"$way"
        # shellcheck disable=SC2086 # several options
        ranks "$count" run "$@" $options -o many.h5 --overwrite --quiet
        for name in $group; do same_result one.h5 many.h5 "$name"; done
    done
}

# recorded FILE TABLE COLUMN: a column of the run's record, a value a line.
recorded() {
    rankfold run convert "$1" --table "/run/$2" --columns "$3" -o - --quiet | tail -n +2
}

# many_rows COUNT KEYS: columns k and x.
many_rows() {
    awk -v rows="$1" -v keys="$2" 'BEGIN {
        print "k,x"
        for (i = 0; i < rows; i++) { seed = (seed * 48271 + 11) % 2147483647; print seed % keys "," seed % 9973 }
    }'
}

# exact_with KEYS [sorted|skewed]: so many keys for each kind of hard number.
exact_with() {
    /usr/bin/python3 "$ROOT/tests/e2e/check_aggregates.py" make hard.csv "$1" "${2:-random}"
    agrees_everywhere /result "$TABLE" hard.csv --key "k text" --values "x real, n int, t text" \
        --aggregates "count() as rows, count(x), sum(x), mean(x), var(x), min(x), max(x), distinct(x),
            median(x), quantile(x, 0.9) as p90, sum(n) as n_sum, mean(n) as n_mean, std(n) as n_std,
            min(t) as t_min, max(t) as t_max, distinct(t) as t_distinct, arg_min(t, x),
            arg_max(n, x), corr(x, n)"
    /usr/bin/python3 "$ROOT/tests/e2e/check_aggregates.py" check hard.csv one.h5
}

test_aggregates_of_many_keys_are_exact_on_any_rank_count() {
    exact_with 20
}

test_aggregates_of_sorted_and_skewed_keys_are_exact_on_any_rank_count() {
    exact_with 20 sorted
    exact_with 12 skewed
}

test_aggregates_of_few_keys_are_exact_on_any_rank_count() {
    exact_with 1
    RANKFOLD_SCANNER=portable exact_with 2
}

test_aggregates_of_nothing_one_value_and_infinities() {
    printf 'k,x\nnone,\none,2\nup,inf\nup,1\nboth,inf\nboth,-inf\nzero,-0.0\nzero,0.0\n' >in.csv
    prints 'k,count,sum,std,max,median,distinct
both,2,,,inf,,2
none,0,,,,,0
one,1,2.0,,2.0,2.0,1
up,2,inf,,inf,inf,2
zero,2,0.0,0.0,0.0,0.0,1' ranks 2 run "$TABLE" in.csv --chunk-size 4 -o - --quiet --key "k text" \
        --values "x real" --aggregates "count(x), sum(x), std(x), max(x), median(x), distinct(x)"
    echo k,x >empty.csv
    prints $'count,sum\n0,' ranks 3 run "$TABLE" empty.csv -o - --quiet --reduce shuffle \
        --values "x int" --aggregates "count(), sum(x)"
}

test_extremes_of_few_keys_tell_the_zeros_apart() {
    awk 'BEGIN {
        print "k,x"
        for (i = 0; i < 9000; i++) {
            print "down," (i == 7000 ? "0.0" : "-0.0") "\nup," (i == 7000 ? "-0.0" : "0.0") "\nnone,"
            if (i > 8000) print "a key too long to be remembered," (i == 8500 ? "inf" : 1)
        }
    }' >in.csv
    prints 'k,count,min,max,mean
a key too long to be remembered,999,1.0,inf,inf
down,9000,-0.0,0.0,0.0
none,0,,,
up,9000,-0.0,0.0,0.0' rankfold run "$TABLE" in.csv -o - --quiet --key "k text" --values "x real" \
        --aggregates "count(x), min(x), max(x), mean(x)"
}

test_an_integer_sum_never_wraps() {
    printf 'x\n9000000000000000000\n9000000000000000000\n' >in.csv
    fails 1 "sum of 'x' is beyond" rankfold run "$TABLE" in.csv --values "x int" --aggregates "sum(x)"
    echo -9000000000000000000 >>in.csv
    prints $'sum\n9000000000000000000' rankfold run "$TABLE" in.csv --values "x int" --aggregates "sum(x)" -o - --quiet
}

test_many_keys_spill_and_shuffle() {
    many_rows 400000 1000000000 >in.csv
    agrees_everywhere /result "$TABLE" in.csv --key "k int" --values "x int" --aggregates "sum(x)"
    [[ $(recorded many.h5 ranks bytes_spilled | sort -n | head -n 1) -gt 0 ]] || die "a rank did not spill"
    rankfold run convert one.h5 -o - --quiet | tail -n +2 >actual
    awk -F, 'NR > 1 { sum[$1] += $2 } END { for (k in sum) print k "," sum[k] }' in.csv | sort -n | cmp - actual
}

test_sorting_is_stable_and_a_limit_keeps_its_start() {
    many_rows 100000 500 >in.csv
    local sorted=("$TABLE" in.csv --values "k int, x int" --order "k desc")
    tail -n +2 in.csv | sort -s -t, -k1,1nr >expected
    agrees_everywhere /result "${sorted[@]}"
    rankfold run convert one.h5 -o - --quiet | tail -n +2 | cmp - expected
    agrees_everywhere /result "${sorted[@]}" --limit 300
    rankfold run convert one.h5 -o - --quiet | tail -n +2 | cmp - <(head -n 300 expected)
}

test_rows_with_no_reduce_keep_input_order() {
    many_rows 200000 500 >in.csv
    agrees_everywhere /result "$TABLE" in.csv --values "k int, x int"
    rankfold run convert one.h5 -o - --quiet | cmp - in.csv
    ranks 3 run "$TABLE" in.csv --values "k int, x int" --limit 5000 --chunk-size 999 -o - --quiet |
        cmp - <(head -n 5001 in.csv)
}

test_users_reducers_see_a_key_larger_than_memory() {
    many_rows 200000 30 | awk -F, 'NR > 1 && $1 > 2 { $1 = 7 } 1' OFS=, >in.csv
    agrees_everywhere "/result /in_order /sorted /histogram" "$ROOT/tests/plugins/reducers.c" in.csv
    awk -F, 'NR > 1 {
        if (!n[$1]++) { first[$1] = least[$1] = most[$1] = $2 } else falls[$1] += $2 < last[$1]
        last[$1] = $2; sum[$1] += $2
        if ($2 < least[$1]) least[$1] = $2
        if ($2 > most[$1]) most[$1] = $2
    } END { for (k in n) {
        printf "%d,%d.0,%d\n", k, sum[k], least[k] >"result"
        printf "%d,%d,%d.0,%d.0,%d\n", k, n[k], first[k], last[k], falls[k] >"in_order"
        printf "%d,%d,%d.0,%d.0,0\n", k, n[k], least[k], most[k] >"sorted"
    } }' in.csv
    for table in result in_order sorted; do
        rankfold run convert one.h5 --table "$table" -o - --quiet | tail -n +2 | diff - <(sort -n "$table")
    done
}

test_a_join_with_skew_and_missing_keys() {
    { many_rows 30000 20000 | sed '1s/x/a/' && printf ',1\n-1,2\n-1,3\n'; } >left.csv
    # One key with more rows than are indexed at once, and others that share its partition.
    awk 'BEGIN { print "k,b"; print ",none"
        for (i = 0; i < 15000; i++) print i % 12000 ",v" i
        for (i = 0; i < 50000; i++) printf "-1,w%0100d\n", i }' >right.csv
    awk -F, 'FNR == 1 { next } NR == FNR { if ($1 != "") b[$1, n[$1]++] = $2; next }
        { for (i = 0; i < n[$1]; i++) print $0 "," b[$1, i]; if (!n[$1]) print $0 "," }' right.csv left.csv |
        sort >expected
    agrees_everywhere /result "$ROOT/tests/plugins/joined.c" left.csv --right right.csv --left
    rankfold run convert one.h5 -o - --quiet | tail -n +2 | sort | cmp - expected
    ranks 2 run "$ROOT/tests/plugins/joined.c" left.csv --right right.csv -o - --quiet |
        tail -n +2 | sort | cmp - <(grep -v ',$' expected)
}

test_32_ranks() {
    many_rows 200000 50000 >in.csv
    local job=("$TABLE" in.csv --key "k int" --values "x real" --aggregates "std(x), median(x)" --quiet)
    rankfold run "${job[@]}" -n 1 -o one.h5
    for strategy in tree shuffle; do
        ranks 32 run "${job[@]}" --chunk-size 9000 --reduce "$strategy" -o "$strategy.h5"
        same_result one.h5 "$strategy.h5"
    done
}

test_the_strategy_follows_the_data() {
    many_rows 200000 3 >few.csv
    many_rows 200000 100000 >many.csv
    ranks 2 run stats --by k --of x few.csv -o few.h5 --quiet
    ranks 2 run stats --by k --of x many.csv -o many.h5 --quiet
    prints tree recorded few.h5 stages reduce
    prints shuffle recorded many.h5 stages reduce
}

test_a_budget_too_small_names_the_least() {
    many_rows 10 3 >in.csv
    fails 2 "least that would do is --memory 1M" rankfold run stats --of x in.csv --memory 100K
}

test_a_full_scratch_disk_leaves_the_earlier_output() {
    many_rows 400000 1000000000 >in.csv
    mkdir scratch
    echo earlier >out.csv
    # With XFSZ ignored, a file size limit gives the error that a full disk would.
    fails 1 "cannot spill to scratch" bash -c "trap '' XFSZ; ulimit -f 2000; exec rankfold run stats \
        --by k --of x in.csv -n 1 --memory 1M --scratch scratch -o out.csv --overwrite"
    prints earlier cat out.csv
    [[ -z $(ls -A scratch) ]] || die "scratch files were left"
}

test_a_wrong_declaration_is_pointed_at() {
    many_rows 10 3 >in.csv
    fails 1 'needs an aggregate.* before "avg' rankfold run "$TABLE" in.csv --values "x int" --aggregates "avg(x)"
    fails 1 "cannot take the sum of the text column 'x'" rankfold run "$TABLE" in.csv --values "x text" --aggregates "sum(x)"
    fails 1 'needs a column of .values before "y"' rankfold run "$TABLE" in.csv --values "x int" --order y
}

test_a_combiner_with_no_state_size_is_refused() {
    many_rows 10 3 >in.csv
    sed 's/sizeof(summary)/0/' "$ROOT/tests/plugins/reducers.c" >sizeless.c
    fails 1 'a combiner needs .state_size' rankfold run sizeless.c in.csv
}

test_a_table_with_no_columns_does_not_end_the_list() {
    many_rows 10 3 >in.csv
    echo '#include <rankfold.h>
        RF_JOB(.reads = "x int", .tables = RF_TABLES({.reduce = "sum(int)"}, {.name = "second"}));' >job.c
    fails 1 "table 'second': it has no columns" rankfold run job.c in.csv
}

test_the_last_of_sorted_rows_is_found_without_keeping_them() {
    { echo k,x && seq 200000 | sed 's/.*/&,&/'; } >in.csv
    rankfold run "$TABLE" in.csv --values "k int, x int" --aggregates "arg_max(k, x)" -n 1 --memory 1M -o out.h5 --quiet
    prints $'arg_max\n200000' rankfold run convert out.h5 -o - --quiet
    prints 0 recorded out.h5 ranks bytes_spilled
}

test_tables_filled_in_turn_stay_within_the_budget() {
    [[ -z ${SANITIZED:-} ]] || skip "the sanitizers add memory"
    echo >one
    rankfold run "$ROOT/tests/plugins/in_turn.c" one -n 1 --memory 290M -o out.h5 --quiet
    (($(recorded out.h5 ranks peak_memory) <= (290 + 64) << 20)) || die "past the budget"
}

test_a_huge_key_names_the_budget_that_holds_it() {
    { echo k,x && for i in 1 2 1; do printf '%08000000d,%d\n' "$i" "$i"; done; } >in.csv
    local job=("$TABLE" in.csv --key "k text" --values "x int" --aggregates "median(x)" -n 1 --quiet)
    fails 1 "least that would do is --memory 169M" rankfold run "${job[@]}" --memory 16M
    rankfold run "${job[@]}" --memory 169M -o out.h5
    prints $'median\n1.0\n2.0' rankfold run convert out.h5 --columns median -o - --quiet
    [[ -n ${SANITIZED:-} ]] || (($(recorded out.h5 ranks peak_memory) <= (169 + 64) << 20)) || die "past the budget"
}

test_the_values_of_a_hot_key_are_shared_out() {
    awk 'BEGIN { print "k,x"; for (i = 1; i <= 150000; i++) print (i % 10 ? 500 : i % 1000) "," i * 48271 % 100003 }' >in.csv
    local key job
    for key in "k int" ""; do
        job=("$TABLE" in.csv --key "$key" --values "x real" --quiet --overwrite --aggregates
            "distinct(x), median(x), quantile(x, 0) as p0, quantile(x, 0.31) as p31, quantile(x, 1) as p100")
        rankfold run "${job[@]}" -n 1 -o one.h5
        ranks 4 run "${job[@]}" --chunk-size 9000 -o four.h5
        same_result one.h5 four.h5
        recorded four.h5 ranks bytes_received |
            awk '{ all += $1; if ($1 > most) most = $1 } END { exit most > 0.45 * all }' ||
            die "one rank took most of the values"
    done
}
