# shellcheck shell=bash
# The bundled jobs stats, flights, describe, convert, wordcount, index and clean.

FLIGHTS=$ROOT/tests/data/flights.csv
BOOK=$ROOT/tests/data/book.txt

lines() {
    printf '%s\n' "$@"
}

# The CSV export quotes text that looks like a number.
unquoted() {
    "$@" | tr -d '"'
}

test_stats_flights_and_describe_agree_with_pandas() {
    rankfold run stats --by origin,month --of arr_delay "$FLIGHTS" -o stats.h5
    rankfold run flights "$FLIGHTS" -o flights.h5
    rankfold run describe "$FLIGHTS" -o describe.csv
    /usr/bin/python3 "$ROOT/tests/e2e/check_jobs.py" "$FLIGHTS"

    ranks 3 run flights --chunk-size 5000 "$FLIGHTS" -o three.h5
    for table in result per_year totals; do
        same_result flights.h5 three.h5 "/$table"
    done
    prints "$(cat describe.csv)" ranks 3 run describe --chunk-size 5000 "$FLIGHTS" -o -
}

test_stats_takes_any_column_names() {
    lines 'count,"a, b",km/h,mean' x,p,1,4 x,p,3,4 y,q,,5 >in.csv
    prints "$(lines 'count_1,"a, b",count,sum,mean,std,min,max' x,p,2,4,2.0,1.4142135623730951,1,3 y,q,0,,,,,)" \
        rankfold run stats --by 'count, "a, b"' --of km/h in.csv -o -
    prints "$(lines mean_1,count,sum,mean,std,min,max 4,2,8,4.0,0.0,4,4 5,1,5,5.0,,5,5)" \
        rankfold run stats --by mean --of mean in.csv -o -
    prints "$(lines count,sum,mean,std,min,max 2,4,2.0,1.4142135623730951,1,3)" \
        rankfold run stats --of KM/H in.csv -o -
    fails 2 'empty name' rankfold run stats --by count, --of mean in.csv
    fails 2 'unclosed quote' rankfold run stats --by '"count' --of mean in.csv
    fails 1 'in.csv.*2.*count.*x' rankfold run stats --of count in.csv
}

test_describe_finds_the_narrowest_types() {
    lines 'a,b,c,d,e,f,g,h,i,j' \
        '-128,0,-129,4294967296,1.0,0.5,0.1,2020-01-01,2020-01-01 00:00:01,né' \
        '127,255,0,1,70000.0,1e10,1,2021-03-04,,x' >in.csv
    rankfold run describe in.csv -o out.csv
    prints 'int8 uint8 int16 int64 int32 float32 float64 date time text[3]' \
        paste -sd ' ' <(sed 1d out.csv | cut -d, -f9)
}

test_describe_counts_distinct_numbers_exactly() {
    /usr/bin/python3 - <<'PYTHON'
import random
random.seed(1)
edges = [0.0, -0.0, 1e11, -1e11, 1e300, 5e-324, 0.1 + 0.2, 0.3, float("inf")]
rows = [(round(random.uniform(-9, 9), random.choice([0, 1, 2, 3, 4, 5, 17])) if row % 9 else random.choice(edges),
         random.choice([0, 2**63 - 200, 200 - 2**63]) + random.randrange(-199, 200),
         "".join(random.choices("ab", k=random.randrange(1, 11)))) for row in range(20000)]
print("real,none,int,text", *(f"{a},,{b},{c}" for a, b, c in rows), sep="\n", file=open("in.csv", "w"))
reals, ints, texts = (len(set(column)) for column in zip(*rows))
print("distinct", reals, 0, ints, texts, sep="\n", file=open("expected", "w"))
PYTHON
    prints "$(cat expected)" cut -d, -f5 <(rankfold run describe in.csv -o -)
    prints "$(cat expected)" cut -d, -f5 <(ranks 3 run describe --chunk-size 9999 in.csv -o -)
}

test_describe_takes_wide_empty_and_sparse_input() {
    awk 'BEGIN { for (row = 0; row <= 50; row++) for (i = 1; i <= 500; i++)
        printf "%s%s", row ? row % i : "m" i, i < 500 ? "," : "\n" }' >wide.csv
    ranks 2 run describe --chunk-size 9000 wide.csv -o out.csv
    prints "$(seq 500 | awk '{ print "m" $1 ",50," ($1 < 50 ? $1 : 50) }')" \
        cut -d, -f1,3,5 <(sed 1d out.csv)

    local header=column,type,count,nulls,distinct,min,max,mean,narrowest
    : >empty.csv
    prints "$header" rankfold run describe empty.csv -o -
    echo a,b >header.csv
    prints "$(lines a,0,0,0 b,0,0,0)" cut -d, -f1,3-5 <(rankfold run describe header.csv -o - | sed 1d)
    lines '1 1:0.5 7:2' '0 2:0.5' '1 1:0.5 7:2' >in.libsvm
    prints 'sparse,3,0,2,,,,float32' cut -d, -f2- <(rankfold run describe in.libsvm -o - | tail -n 1)
}

test_convert_keeps_input_order_or_sorts() {
    local plain
    plain=$(cut -d, -f10,11,16 "$FLIGHTS" | tr -d '"')
    prints "$plain" unquoted ranks 3 run convert --columns carrier,flight,distance --chunk-size 4000 "$FLIGHTS" -o -
    rankfold run convert "$FLIGHTS" -o all.h5
    prints "$(echo carrier,flight; sed 1d <<<"$plain" | LC_ALL=C sort -s -t, -k3,3nr -k1,1 | cut -d, -f1,2)" \
        unquoted ranks 3 run convert --columns carrier,flight --sort 'distance desc,Carrier' all.h5 -o -

    lines 'item desc,n' b,1 a, c,2 >in.csv
    prints "$(lines 'item desc,n' a, b,1 c,2)" rankfold run convert --sort 'item desc' in.csv -o -
    prints "$(lines 'item desc,n' c,2 b,1 a,)" rankfold run convert --sort 'n desc' in.csv -o -
    sed /^a/d in.csv >full.csv
    prints "$(lines n 1 2)" rankfold run convert --columns n --sort 'item desc asc' full.csv -o -
    fails 2 twice rankfold run convert --columns n,N in.csv
    : >empty.csv
    prints '(0 rows)' rankfold run convert empty.csv
}

test_wordcount_agrees_with_sort_and_uniq() {
    local expected
    expected=$(LC_ALL=C.UTF-8 grep -oE '[[:alnum:]]+' "$BOOK" | tr '[:upper:]' '[:lower:]' |
        LC_ALL=C sort | uniq -c | awk '{ print $2 "," $1 }')
    prints "$(lines word,count "$expected")" unquoted rankfold run wordcount "$BOOK" -o -
    prints "$(lines word,count "$expected")" unquoted ranks 3 run wordcount --chunk-size 7 "$BOOK" -o -

    printf 'THE\r\nand, a\r\n' >stop.txt
    expected=$(grep -vE '^(the|and|a),' <<<"$expected")
    prints "$(lines word,count "$expected")" unquoted rankfold run wordcount --stop-words stop.txt "$BOOK" -o -
    prints "$(echo word,count; LC_ALL=C sort -s -t, -k2,2nr <<<"$expected" | sed -n 1,12p)" \
        unquoted ranks 2 run wordcount --stop-words stop.txt --top 12 --chunk-size 100 "$BOOK" -o -
    fails 2 'at least 1' rankfold run wordcount --top 0 "$BOOK"
    fails 1 'absent.txt' rankfold run wordcount --stop-words absent.txt "$BOOK"
}

test_stop_words_are_utf8_whatever_the_input_is() {
    printf 'Qu\xe9 tal\n' >latin1.txt
    echo qué >stop.txt
    prints "$(lines word,count tal,1)" \
        rankfold run wordcount --encoding latin1 --stop-words stop.txt latin1.txt -o -
    fails 1 'latin1.txt.*UTF-8' ranks 2 run wordcount --stop-words latin1.txt stop.txt
}

test_wordcount_reads_one_column() {
    lines id,text '1,Éa' 2, '3,"b' 'éA, ПРИВЕТ"' 4,b >in.csv
    prints "$(lines word,count b,2 éa,2 привет,1)" rankfold run wordcount --column text in.csv -o -
}

test_index_lists_each_words_files() {
    mkdir in
    echo 'Red fish, blue fish' >in/b.txt
    echo 'red red hen' >in/a.txt
    echo 'hen' >in/c,d.txt
    local expected
    expected=$(lines word,files blue,in/b.txt fish,in/b.txt 'hen,"in/a.txt,""in/c,d.txt"""' \
        'red,"in/a.txt,in/b.txt"')
    prints "$expected" rankfold run index in/c,d.txt in/b.txt in/a.txt -o -
    prints "$expected" ranks 3 run index --chunk-size 5 in -o -
}

test_clean_follows_its_steps() {
    lines id,text '1,"SOOOOO goooood!!! I ate 2 pies, the BEST"' 2, '3,a 1 b' '4,zzz aaaa Яяяяд é 4x4' \
        5,internationalisssssation >in.csv
    lines the so >stop.txt
    rankfold run clean --column text --stop-words stop.txt in.csv -o out.jsonl
    prints "$(lines '"god ate pies best"' null '""' '"zzz яд"' '"internationalisation"')" \
        sed -E 's/.*"clean": ?(.*)\}/\1/' out.jsonl
    lines clean 'Oh, 007' >again.csv
    prints "$(lines clean,clean_1 '"Oh, 007",oh')" rankfold run clean --column clean again.csv --delimiter ';' -o -
}

test_clean_agrees_with_python() {
    /usr/bin/python3 - <<'PYTHON'
import csv, random, re
random.seed(1)
pieces = ["a", "A", "b", "é", "É", "ж", "中", "Ⱥ", "7", "_", " ", " ", ",", "\n", '"']
with open("in.csv", "w") as given, open("expected.csv", "w") as expected:
    given, expected = (csv.writer(file, lineterminator="\n") for file in (given, expected))
    given.writerow(["id", "text"])
    expected.writerow(["id", "text", "clean"])
    for row in range(500):
        size = 9000 if row == 250 else random.randrange(60)
        text = "xy " + "".join(random.choice(pieces) * random.choice([1, 1, 1, 3, 4]) for _ in range(size)) + "."
        words = re.findall(r"[^\W\d_]+", re.sub(r"(\w)\1{3,}", r"\1", text.lower()))
        given.writerow([row, text])
        expected.writerow([row, text, " ".join(w for w in words if len(w) > 1 and w not in ("ab", "éж", "жжж中中中"))])
PYTHON
    echo 'ab ÉЖ жжж中中中' >stop.txt
    ranks 2 run clean --column text --stop-words stop.txt --chunk-size 3000 in.csv -o out.csv
    cmp expected.csv out.csv
}
