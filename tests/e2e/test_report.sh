# shellcheck shell=bash
# The commands show and report.

test_show_prints_what_run_prints_and_names_other_tables() {
    rankfold run flights "$ROOT/tests/data/flights.csv" -o out.h5
    prints "$(rankfold run flights "$ROOT/tests/data/flights.csv")" rankfold show out.h5 2>log
    grep -q 'other tables, for --table: per_year, totals' log
    rankfold show out.h5 --table run/counters | grep -q '^rows_read'
    [[ $(rankfold show --rows 2 out.h5 | tail -n 1) == '(first 2 of 3 rows)' ]]
}

test_show_reads_only_the_head_of_a_huge_foreign_table() {
    /usr/bin/python3 -c '
import h5py
with h5py.File("huge.h5", "w") as file:
    file.create_dataset("survey/depth", (5_000_000_000,), "f4", chunks=(1024,))[:2] = [1.5, 2]'
    prints 'depth
-----
  1.5
  2.0
(first 2 of 5,000,000,000 rows)' rankfold show huge.h5 --rows 2
    fails 1 'no record of a run' rankfold report huge.h5 -o page.html
}

test_show_and_report_refuse_clearly() {
    printf 'a\n1\n' >in.csv
    rankfold run convert in.csv -o out.h5
    fails 1 'in.csv' rankfold show in.csv
    fails 1 'absent.h5' rankfold report absent.h5 -o page.html
    fails 1 'result' rankfold show out.h5 --table reslt
    fails 2 'one HDF5 file' rankfold show
    fails 2 "unknown option '--tabel'" rankfold show out.h5 --tabel x
    fails 2 'needs -o' rankfold report out.h5
    fails 1 'never overwritten' rankfold report out.h5 -o out.h5 --overwrite
    fails 1 'in.csv exists' rankfold report out.h5 -o in.csv
    rankfold report out.h5 -o page.html
    rankfold report out.h5 -o page.html
}

test_report_keeps_names_and_data_as_text() {
    local name='<img src=x>.csv'
    printf '<u>name,b\n"<script>alert(""1"")</script>",\033[2J\n' >"$name"
    ranks 2 run convert "$name" -o '<em>.h5'
    rankfold report '<em>.h5' -o page.html
    ! grep -E $'<(img|script|u>|em>)|\033' page.html || die "markup got through"
    grep -qF '&#60;script&#62;alert(&#34;1&#34;)' page.html
    for part in Timeline Stages Result Ranks 'Slowest chunks' 'rank 1<' 'limited this run'; do
        grep -q "$part" page.html || die "no $part"
    done
}

test_report_says_what_limited_a_run_and_stays_small() {
    /usr/bin/python3 "$ROOT/tests/e2e/made_up_run.py" map.h5 64 map wait.h5 3 wait sort.h5 200 sort
    for expected in 'map:Reading and mapping' 'wait:Uneven work' 'sort:Memory'; do
        rankfold report "${expected%:*}.h5" -o page.html
        grep -q "<b>${expected#*:} limited" page.html || die "not $expected"
        (($(stat -c %s page.html) < 2000000))
    done
    grep -q '>100 rounds<' page.html
    grep -q '<polyline' page.html
}
