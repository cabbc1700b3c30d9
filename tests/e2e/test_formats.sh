# shellcheck shell=bash
# Each format through the whole program. tests/unit/test_formats.c has the fine points.

as_csv() {
    rankfold run convert --quiet -o - "$@"
}

# h5 FILE CODE: makes a file with h5py, which the code knows as `f`.
h5() {
    /usr/bin/python3 -c "import h5py, numpy as np
f = h5py.File('$1', 'w')
$2"
}

test_compressed_files_read_like_plain_ones() {
    local tool expected
    rankfold run convert --quiet "$ROOT/tests/data/flights.csv" -o f.jsonl
    expected=$(rankfold run stats --by origin --of arr_delay "$ROOT/tests/data/flights.csv" -o -)
    for tool in gzip:gz zstd:zst bzip2:bz2 xz:xz; do
        "${tool%:*}" -1 <f.jsonl >"f.jsonl.${tool#*:}"
        prints "$expected" rankfold run stats --by origin --of arr_delay "f.jsonl.${tool#*:}" -o -
        truncate -s -5 "f.jsonl.${tool#*:}"
        fails 1 "f.jsonl.${tool#*:}.*damaged or cut short" \
            rankfold run stats --of arr_delay --bad-rows skip "f.jsonl.${tool#*:}" -o out.h5
        [[ ! -e out.h5 ]]
    done
    prints "$expected" ranks 3 run stats --by origin --of arr_delay --chunk-size 999 f.jsonl -o -
}

test_a_json_key_may_first_appear_late() {
    seq 5000 | sed 's/.*/{"till":"a","n":&}/' >sales.jsonl
    echo '{"till":"b","paid":{"tip":3.5}}' >>sales.jsonl
    prints $'till,paid.tip\nb,3.5' eval "as_csv --columns till,paid.tip sales.jsonl | sed -n '1p;\$p'"
    prints $'till,n,paid.tip\nb,,3.5' eval "as_csv sales.jsonl | sed -n '1p;\$p'"
    echo '{"till":"c"' >>sales.jsonl
    fails 1 'sales.jsonl.*5002.*ends inside its record' \
        ranks 2 run stats --of n --chunk-size 1000 sales.jsonl
}

test_a_json_object_does_not_name_the_column_that_it_joins() {
    local size
    printf '%s\n' '{"n":1}' '{"A":{"c":"x"}}' '{"a":"y"}' >in.jsonl
    for size in 1 1M; do
        prints 'n,A.c,a' eval "as_csv --chunk-size $size in.jsonl | sed -n 1p"
    done
}

test_a_column_does_not_keep_the_type_of_a_twin_found_late() {
    local size
    printf '{"B":%d}\n' {1..5000} >in.jsonl
    printf '%s\n' '{"b":"x"}' '{"B":7,"b":"y"}' >>in.jsonl
    for size in 1K 1M; do
        prints $'column,type\nB,int\nb,text' \
            eval "rankfold run describe --chunk-size $size in.jsonl -o - | cut -d, -f1,2"
    done
}

test_libsvm_needs_no_options_and_survives_hdf5() {
    printf '1 1:0.5 9:2\n0 3:1\n1\n' >sample.txt
    rankfold run convert --quiet sample.txt -o sample.h5
    prints "$(as_csv sample.txt)" as_csv sample.h5
    prints "$(rankfold run linreg --reg 1 sample.txt -o -)" rankfold run linreg --reg 1 sample.h5 -o -
}

test_inputs_that_are_not_files_of_text_are_refused() {
    echo words >a.txt
    tar czf a.tar.gz a.txt
    fails 1 'a.tar.gz.*tar archive' rankfold run wordcount a.tar.gz
    fails 1 'is a pipe' rankfold run wordcount <(echo words)
}

test_our_results_read_back_unchanged() {
    local options
    {
        echo 'km/h,100%,a,A,when,real,note'
        echo '7,x,-1,,2020-02-29 01:02:03.5,0.1,NA'
        printf ',,300,é,,,%03000dx\n' 0
        seq 3000 | sed 's/.*/&,k&,0,z,1969-12-31,1e300,/'
    } >in.csv
    as_csv in.csv >expected.csv
    for options in --quiet --narrow --compress; do
        rankfold run convert --overwrite "$options" in.csv -o in.h5
        as_csv in.h5 | cmp - expected.csv
    done
    ranks 3 run convert --chunk-size 500 in.h5 -o again.csv
    cmp again.csv expected.csv
    /usr/bin/python3 -c "import h5py; h5py.File('in.h5', 'a').attrs['rankfold_format'] = 99"
    fails 1 'in.h5.*newer rankfold' as_csv in.h5
}

test_other_programs_datasets_are_columns() {
    h5 in.h5 "
g = f.create_group('deep/table', track_order=True)
g['u8'] = np.array([255, 0], 'u1')
g['be'] = np.array([-2, 70000], '>i4')
g['id'] = np.array([2**64 - 1, 5], 'u8')
g['half'] = np.array([0.5, np.nan], 'f2')
g['flag'] = np.array([True, False])
g.create_dataset('color', data=[42, 0], dtype=h5py.enum_dtype({'red': 0, 'blue': 42}, 'i1'))
g['fixed'] = np.array([b'abcdefghi', b'x'])
g['text'] = ['naïve', 'b']
g['one'] = [[3], [4]]
g.create_dataset('xy', data=np.array([[[1, 2]], [[3, 4]]], 'i2'), chunks=(1, 1, 1), compression=1)
g['packed'] = np.array([10, -99], 'i2')
g['packed'].attrs.update(scale_factor=0.5, add_offset=1.0, _FillValue=np.int16(-99))
g['time'] = [1.5, np.nan]
g['time'].attrs['units'] = 'days since 2000-01-01'
g['scalar'] = 3"
    local expected='{"u8":255,"be":-2,"id":"18446744073709551615","half":0.5,"flag":1,"color":"blue",'
    expected+='"fixed":"abcdefghi","text":"naïve","one":3,"xy":[1.0,2.0],"packed":6.0,'
    expected+='"time":"2000-01-02 12:00:00"}'$'\n'
    expected+='{"u8":0,"be":70000,"id":"5","half":null,"flag":0,"color":"red",'
    expected+='"fixed":"x","text":"b","one":4,"xy":[3.0,4.0],"packed":null,"time":null}'
    rankfold run convert --chunk-size 1 in.h5 -o out.jsonl
    prints "$expected" cat out.jsonl
}

test_fixed_text_is_read_whether_or_not_it_fills_its_width() {
    h5 in.h5 "
for width in 1, 3, 8, 9:
    f[f'w{width}'] = np.array([b'abcdefghi'[:width if row < 3001 else row % 10] for row in range(4000)],
                              f'S{width}')"
    rankfold run convert in.h5 -o out.jsonl
    /usr/bin/python3 -c "import h5py, json
rows = [json.loads(line) for line in open('out.jsonl')]
for name, column in h5py.File('in.h5').items():
    assert [row[name] for row in rows] == list(column.asstr()), name"
}

test_a_table_is_chosen_or_the_choices_are_listed() {
    h5 in.h5 "
f['events'] = np.array([(1, (0.5, 2), 'up', b'A'), (2, (1.5, 3), 'down', b'BC')],
    [('n', 'u2'), ('at', [('x', 'f4'), ('y', '>i8')]), ('s', h5py.string_dtype()), ('c', 'S3')])
f['uneven/a'] = [1, 2, 3]
f['uneven/b'] = [4]
f['odd/n'] = [5]
f['odd'].create_dataset('ragged', (1,), h5py.vlen_dtype('i4'))
f.create_dataset('lzf/n', data=np.zeros(99), compression='lzf')
f['latin/s'] = np.array([b'caf\xe9'])"
    prints $'n,at.x,at.y,s,c\n1,0.5,2,up,A\n2,1.5,3,down,BC' as_csv --table events in.h5
    prints $'b\n4' as_csv --table /uneven/b in.h5
    prints $'n\n5' as_csv --table odd --columns n in.h5
    fails 1 'in.h5.*--table.*/events \(2 rows\).*/odd' as_csv in.h5
    fails 1 '/uneven/a \(3 rows\), /uneven/b' as_csv --table uneven in.h5
    fails 1 'no table /evnts.*/events' as_csv --table evnts in.h5
    fails 1 "column 'ragged'" as_csv --table odd in.h5
    fails 1 "filter 'lzf'" as_csv --table lzf in.h5
    fails 1 "column 's'.*not UTF-8" as_csv --table latin in.h5
    truncate -s -100 in.h5
    fails 1 'in.h5.*truncated' as_csv --table events in.h5
    [[ $(wc -l <stderr.log) == 1 ]]
}

test_formats_records_with_no_keys_convert_to_an_empty_table() {
    printf '{}\n{}\n' >in.jsonl
    rankfold run convert in.jsonl -o out.h5
    prints '(0 rows)' rankfold show out.h5
    printf '{}\n%.0s' $(seq 30000) >late.jsonl
    printf '{"a":1}\n' >>late.jsonl
    rankfold run convert late.jsonl -o out.jsonl
    prints 30001 grep -c '"a"' out.jsonl
}
