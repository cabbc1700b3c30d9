# shellcheck shell=bash
# Delimited files through a whole run. tests/unit/test_csv_files.c has each kind of messy file.

# Quoted fields that hold what look like rows, and inch marks that look like closing quotes.
deceptive_file() {
    printf 'shop,note,qty\n'
    for _ in $(seq 60); do printf 'north,12",1\n'; done
    for _ in $(seq 20); do
        printf 'south,"late\nnorth,fake,100\nnorth,fake,100\nnorth,x",2\nnorth,3" pipe,1\n'
    done
}

test_csv_splits_exactly_at_any_chunk_size() {
    deceptive_file >in.csv
    local expected=$'shop,count,sum\nnorth,80,80\nsouth,20,40' size
    for size in 1 13 100 1M; do
        rankfold run stats --by shop --of qty in.csv --chunk-size "$size" -o - >out.csv
        prints "$expected" cut -d, -f1-3 out.csv
    done
    ranks 3 run stats --by shop --of qty in.csv --chunk-size 17 -o ranks.csv
    prints "$expected" cut -d, -f1-3 ranks.csv
}

test_csv_late_text_widens_the_column_on_every_rank() {
    {
        printf 'zip,n\n'
        printf '30301,1\n%.0s' $(seq 9000)
        printf '30301-0042,5\n'
    } >in.csv
    ranks 2 run stats --by zip --of n in.csv --chunk-size 4K -o out.jsonl
    prints $'{"zip":"30301","count":9000\n{"zip":"30301-0042","count":1' cut -d, -f1-2 out.jsonl
}

test_csv_errors_name_the_line_across_chunks() {
    deceptive_file >in.csv
    printf 'north,ok,many\n' >>in.csv
    fails 1 "in.csv.*162.*'many'.*--null" rankfold run stats --of qty in.csv --chunk-size 50
}

test_csv_ambiguous_cells_name_their_option() {
    printf 'k;v\na;1,234\n' >in.csv
    fails 1 "'1,234'.*--decimal" rankfold run stats --of v in.csv
    prints $'v\n1.234' rankfold run convert --columns v --decimal , in.csv -o -
    prints $'k\na' rankfold run convert --columns k in.csv -o -
}

test_csv_one_column_is_told_by_the_extension() {
    printf 'net weight\n5 kg\n6 kg\n' | tee in.csv >in.dat
    prints $'net weight\n5 kg\n6 kg' rankfold run convert in.csv -o -
    prints $'net,weight\n5,kg\n6,kg' rankfold run convert in.dat -o -
}

test_csv_foreign_files_are_named() {
    printf 'PK\003\004rest' >book.xlsx
    fails 1 'Excel workbook' rankfold run convert book.xlsx
    printf 'k\000,\000v\000\n\000' >wide.csv
    fails 1 'encoding utf-16' rankfold run convert wide.csv
}

test_csv_compressed_last_row_needs_no_line_end() {
    printf 'a,b\n1,2\n3,4' | gzip >in.csv.gz
    rankfold run convert in.csv.gz --incremental -o out.csv
    prints $'a,b\n1,2\n3,4' cat out.csv
}

test_csv_joined_files_may_differ_in_quoting_but_not_in_order() {
    printf 'site,n\nx,1\n"Site","n"\ny,2\n' >in.csv
    prints $'site,n\nx,1\ny,2' rankfold run convert in.csv -o -
    local header
    for header in n,site '"N","site"'; do
        printf 'site,n\nx,1\n%s\n2,y\n' "$header" >in.csv
        fails 1 'in.csv.*3: .*another order' rankfold run convert in.csv --bad-rows skip
        fails 1 'in.csv.*3: .*another order' rankfold run convert in.csv --chunk-size 3
    done
    printf ',a,b\n0,1,2\n,b,a\n0,2,1\n' >indexed.csv
    fails 1 'another order' rankfold run convert indexed.csv
    printf '  a   b\n  1   2\n  b   a\n  2   1\n' >padded.dat
    fails 1 'another order' rankfold run convert padded.dat
    printf '0,1\n5,7\n1,0\n' >numbered.csv
    prints 2 grep -c , <(rankfold run convert numbered.csv -o - | tail -n +2)
}

test_csv_row_names_need_no_quotes_among_tabs() {
    printf 'a\tb\ng1\t1\t2\ng2\t3\t4\n' >in.tsv
    prints $'c1,a,b\ng1,1,2\ng2,3,4' rankfold run convert in.tsv -o -
    tr '\t' , <in.tsv >in.csv
    fails 1 'has 3 fields' rankfold run convert in.csv
}

test_csv_settings_as_wide_as_the_table_are_not_its_header() {
    printf 'Instrument,XR-200\nOperator,Bo\n\nwl,abs\n400,0.1\n401,0.2\n' >in.csv
    fails 1 'line 1: .*line 4 .*--skip 0 .*--skip 3' rankfold run convert in.csv
    prints $'wl,abs\n400,0.1\n401,0.2' rankfold run convert in.csv --skip 3 -o -
    printf 'wl,abs\n1,2\n\nwl,abs\n3,4\n5,6\n' >joined.csv
    prints $'wl,abs\n1,2\n3,4\n5,6' rankfold run convert joined.csv -o -
}

test_csv_fortran_exponents_are_numbers() {
    printf '  x  code\n 2.5D-01  1D3\n -1.0d+02  2D4\n' >in.dat
    prints $'x,code\n0.25,1D3\n-100.0,2D4' rankfold run convert in.dat -o -
}

test_csv_names_in_a_comment_over_text_lose_no_row() {
    printf '# name,city\nann,Paris\nbob,Rome\n' >in.csv
    fails 1 'the # line above it .*--skip 1' rankfold run convert in.csv
    printf '# people, by city\nname,city\nann,Paris\n' >in.csv
    prints $'name,city\nann,Paris' rankfold run convert in.csv -o -
}

test_csv_exported_digits_come_back_the_same() {
    printf '{"zip":"30301","code":"0420","release":"1.10"}\n' >in.jsonl
    rankfold run convert in.jsonl -o out.csv
    rankfold run convert out.csv --type release=text -o back.txt
    prints $'30301\t0420\t1.10' cat back.txt
}

test_csv_a_setting_in_a_comment_may_hold_the_delimiter() {
    printf '#size=3,4\n#Fields: x,y\nk,v\na,1\n' >in.csv
    prints $'k,v\na,1' rankfold run convert in.csv -o -
}
