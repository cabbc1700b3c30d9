# shellcheck shell=bash
# The sql job, against answers worked out beforehand. `make test-sql` compares it with DuckDB.

sql() {
    rankfold run sql "$@" --quiet -o -
}

# values SELECT-LIST: the one row of a query with no table.
values() {
    sql "SELECT $1" | tail -n +2
}

write_shop() {
    printf '%s\n' id,item,qty,price,sold 1,bolt,4,0.5,2020-01-31 2,nut,,0.25,2020-02-29 \
        3,bolt,6,,2021-03-01 4,,1,2.0, 5,pipe,-2,8.0,2021-03-15 >sales.csv
    printf '%s\n' item,maker pipe,Ada bolt,Bo bolt,Cy washer,Di ,Ed >makers.csv
}

test_arithmetic() {
    prints 3.5,-3,-1,,inf,,4.0,14 values "7 / 2, -7 // 2, -7 % 2, 1 // 0, 1 / 0, 0 / 0, -2 ** 2, 2 + 3 * 4"
    prints 1,0,0.3,3,2,-40,1.01 values "0.1 + 0.2 = 0.3, 0.1e0 + 0.2e0 = 0.3e0, 3 * 0.1,
        2.5::INT, 2.5e0::INT, round(-35, -1), round(1.005, 2)"
    fails 1 'too large for an integer' sql "SELECT 9223372036854775807 + 1"
    fails 1 'sqrt is not defined for -1' sql "SELECT sqrt(-1)"
    fails 1 'cast it to BOOLEAN first' sql "SELECT 'True'::INT"
    prints 1, values "CASE WHEN FALSE THEN sqrt(-1)::INT ELSE 1 END, TRY_CAST('x' AS INT)"
}

test_three_valued_logic() {
    prints 0,,1,,,1,,0,1 values "NULL AND FALSE, NULL AND TRUE, NULL OR TRUE, NOT NULL, 1 = NULL,
        1 IN (1, NULL), 9 NOT IN (1, 2, 3, 4, NULL), 5 BETWEEN NULL AND 2, NULL IS NOT DISTINCT FROM NULL"
}

test_text_and_dates() {
    prints 5,él,HÉLLO,1,0,1,a1,,c values "length('héllo'), substring('héllo', 2, 2), upper('héllo'),
        'héllo' LIKE 'h_l%', 'ab' LIKE 'a', 'É%' ILIKE 'é!%' ESCAPE '!', concat('a', NULL, 1),
        'a' || NULL, split_part('a/b/c', '/', -1)"
    prints '"2020-02-29",53,366,"2020-04-01","1969/12"' values "
        (DATE '2020-01-31' + INTERVAL 1 MONTH)::DATE::TEXT,
        week(DATE '2021-01-03'), make_date(2021, 1, 1) - DATE '2020-01-01',
        date_trunc('quarter', TIMESTAMP '2020-06-30 23:59:59')::DATE::TEXT,
        strftime(TIMESTAMP '1969-12-31 23:59:59.5', '%Y/%m')"
    fails 1 'there is no date 2021-2-29' sql "SELECT make_date(2021, 2, 29)"
}

test_groups() {
    write_shop
    prints $'item,n,total,mean,first\nbolt,2,10,5.0,1\nnut,1,,,2\npipe,1,-2,-2.0,5\n,1,1,1.0,' sql "
        SELECT item, count(*) n, sum(qty) total, avg(qty) mean, arg_min(id, sold) AS first
        FROM 'sales.csv' GROUP BY item"
    prints $'n,y\n2,2021' sql "SELECT count(DISTINCT item) AS n, year(sold) y FROM 'sales.csv'
        GROUP BY y HAVING n > 1 AND min(id) > 1"
    prints $'count(*),sum(qty),max(item)\n0,,' sql "SELECT count(*), sum(qty), max(item) FROM 'sales.csv' WHERE id > 9"
    prints $'median(qty),quantile,big\n2.5,5.0,1' sql "SELECT median(qty), quantile_cont(id, 1) quantile,
        count(*) FILTER (WHERE price > 5) big FROM 'sales.csv'"
}

test_aggregates_of_aggregates() {
    write_shop
    prints $'n,items\n1,3' sql "SELECT n, count(*) items
        FROM (SELECT count(*) n FROM 'sales.csv' GROUP BY item) WHERE n < 2 GROUP BY n"
}

test_order_and_limit() {
    write_shop
    prints $'id\n3\n1\n4\n5\n2' sql "SELECT id FROM 'sales.csv' ORDER BY qty DESC"
    prints $'id\n1\n3' sql "SELECT id FROM 'sales.csv' ORDER BY item NULLS FIRST LIMIT 2 OFFSET 1"
    prints $'id\n2\n3' sql "SELECT id FROM (SELECT * FROM 'sales.csv' LIMIT 3) WHERE id > 1"
    prints id sql "SELECT id FROM 'sales.csv' LIMIT 0"
    prints $'item\npipe\nnut\nbolt' sql "SELECT DISTINCT item FROM 'sales.csv' WHERE item > '' ORDER BY 1 DESC"
    prints $'n\n5.0\n0.5\n1.0' sql "WITH s AS (SELECT * FROM 'sales.csv') SELECT max(id) n FROM s
        UNION ALL SELECT 0.5 UNION ALL SELECT min(id) FROM s"
}

test_joins_keep_one_order_by_any_method() {
    write_shop
    local how
    for how in '-n 1' '-n 1 --broadcast 0' '-n 3 --broadcast 0 --chunk-size 20'; do
        # shellcheck disable=SC2086 # several options
        rankfold run sql $how --quiet --overwrite -o joins.h5 "
            CREATE TABLE result AS
            SELECT maker, id FROM 'makers.csv' m, 'sales.csv' s WHERE s.item = m.item
            UNION ALL SELECT maker, id FROM 'sales.csv' LEFT JOIN 'makers.csv' USING (item)
            UNION ALL SELECT maker, id FROM 'sales.csv' s LEFT JOIN 'makers.csv' m
                ON s.item = m.item AND length(maker) + id = 5 WHERE id IN (1, 3)
            UNION ALL SELECT maker, id FROM 'sales.csv' s
                LEFT JOIN (SELECT item, 'any' AS maker FROM 'makers.csv') m ON s.item = m.item WHERE maker IS NULL
            UNION ALL SELECT 'real', a.id FROM 'sales.csv' a JOIN 'sales.csv' b ON a.id = b.price"
        prints "$(printf '%s\n' maker,id Ada,5 Bo,1 Bo,3 Cy,1 Cy,3 Bo,1 Cy,1 ,2 Bo,3 Cy,3 ,4 Ada,5 \
            ,1 Bo,3 Cy,3 ,2 ,4 real,2)" sql "SELECT * FROM 'joins.h5'"
    done
}

test_joins_larger_than_memory() {
    { echo id,a && seq 400000 | sed 's/.*/&,&/'; } >left.csv
    { echo id,b && seq 200001 600000 | sed 's/.*/&,some text to carry/'; } >right.csv
    prints $'n,matched,total\n400000,200000,80000200000' ranks 2 run sql --memory 32M --quiet -o - "
        SELECT count(*) n, count(b) matched, sum(a) total FROM 'left.csv' LEFT JOIN 'right.csv' USING (id)"
    fails 1 'needs its right side in memory' sql --memory 32M "
        SELECT count(b) FROM 'left.csv' l LEFT JOIN 'right.csv' r ON l.id = r.id AND a > length(b)"
}

test_a_broadcast_table_keeps_texts_that_repeat_or_not() {
    seq 60000 | awk 'BEGIN { print "id,few,many" }
        { printf "%d,%s,n%d\n", $1, $1 % 7 ? "r" $1 % 1000 : "", $1 }' >small.csv
    { echo id && seq 400000; } >large.csv
    sql "SELECT id, few, many FROM 'large.csv' JOIN 'small.csv' USING (id) ORDER BY id" | cmp - small.csv
}

test_planner() {
    cp "$ROOT"/tests/data/*.csv .
    sql "EXPLAIN SELECT l.name, count(*) FROM 'airlines.csv' l, 'airports.csv' a, 'planes.csv' p, 'flights.csv' f
        WHERE f.carrier = l.carrier AND f.dest = a.faa AND f.tailnum = p.tailnum AND f.month = 1
        GROUP BY l.name" >plan.csv
    [[ $(grep -c '^4,.*broadcast join' plan.csv) == 3 ]] || die "not one pass: $(cat plan.csv)"
    grep -A1 'read flights.csv (month, ' plan.csv | grep -q 'filter month = 1' || die "$(cat plan.csv)"
    ! grep -E 'cross|dep_time' plan.csv || die "a cross product, or a needless column"

    sql "EXPLAIN CREATE TABLE a AS SELECT origin, count(*) FROM 'flights.csv' GROUP BY 1 ORDER BY 1;
        CREATE TABLE b AS SELECT max(distance) FROM 'flights.csv' WHERE month = 2" >plan.csv
    prints $'stage\n1' sql "SELECT DISTINCT stage FROM 'plan.csv'"
}

test_short_rows_are_estimated_closely() {
    { echo id && seq 400000; } >in.csv
    local rows
    rows=$(sql "EXPLAIN SELECT id FROM 'in.csv'" | awk -F, 'NR == 2 { print $2 }')
    ((rows > 360000 && rows < 440000)) || die "$rows rows are expected"
}

test_files_and_scripts() {
    mkdir logs
    printf '%s\n' '{"user": {"name": "a"}, "n": 1}' >logs/1.jsonl
    printf '%s\n' '{"user": {"name": "b"}, "n": 2}' >logs/2.jsonl
    prints $'user.name,filename\nb,logs/2.jsonl' sql "SELECT user.name, filename FROM 'logs' WHERE N = 2"
    prints $'sum(n)\n1' sql "SELECT sum(n) FROM input" logs/1.jsonl

    printf '\357\273\277-- two tables\r\n%s;\r\n%s;\r\n' "CREATE TABLE one AS SELECT n FROM 'logs/*.jsonl'" \
        'CREATE TABLE two AS SELECT sum(n) AS "the ""sum""" FROM one' >script.sql
    rankfold run sql --file script.sql --quiet -o both.h5
    prints $'"the ""sum"""\n3' sql "SELECT * FROM 'both.h5'" --table two
}

test_types_and_columns_that_come_late() {
    { echo zip,n && seq -f '%.0f,1' 100000 400000 && echo 30301-0042,5; } >late.csv
    prints $'n\n5' sql "SELECT n FROM 'late.csv' WHERE zip = '30301-0042'"
    prints $'n\n5' sql "SELECT n FROM 'late.csv' WHERE zip LIKE '%-%'"
    fails 1 'late.csv.*300003.*30301-0042' sql "SELECT avg(zip) FROM 'late.csv'"
    fails 1 "'x' is not a BIGINT" sql "SELECT n FROM 'late.csv' WHERE n = 'x'"

    { seq -f '{"n": %.0f}' 300000 && echo '{"n": 0, "tip": 2}'; } >late.jsonl
    prints $'sum(tip)\n2' sql "SELECT sum(tip) FROM 'late.jsonl'"
    prints $'n,tip\n0,2' sql "SELECT * FROM 'late.jsonl' WHERE n = 0"
}

test_incremental() {
    write_shop
    local query="SELECT sum(qty) AS total, item FROM 'sales.csv' WHERE item = 'bolt' GROUP BY item"
    rankfold run sql "$query" --incremental --quiet -o sums.h5
    echo 6,bolt,100,1.0,2022-01-01 >>sales.csv
    rankfold run sql "$query" --incremental --quiet -o sums.h5
    prints $'total,item\n110,bolt' sql "SELECT * FROM 'sums.h5'"
}

test_mistakes_are_placed() {
    write_shop
    fails 1 'query:2:7: expected an expression, but found \)' sql $'SELECT 1\nWHERE ) = 2'
    grep -qx '          ^' stderr.log || die "no caret: $(cat stderr.log)"
    fails 1 'never closed' sql "SELECT 'a"
    fails 1 'qyt.*qty' sql "SELECT qyt FROM 'sales.csv'"
    fails 1 'no column makr; did you mean maker' sql "SELECT makr FROM 'sales.csv', 'makers.csv'"
    fails 1 'more than one table has a column item' sql "SELECT item FROM 'sales.csv', 'makers.csv'"
    fails 1 'did you mean upper' sql "SELECT uper('a')"
    fails 1 'did you mean count' sql "SELECT cout(*) FROM 'sales.csv'"
    fails 1 'qty must be in GROUP BY' sql "SELECT item, qty FROM 'sales.csv' GROUP BY item"
    fails 1 'WHERE cannot hold an aggregate' sql "SELECT 1 FROM 'sales.csv' WHERE count(*) > 1"
    fails 1 'sales.csv.*6.*ln is not defined for -2' sql "SELECT ln(qty) FROM 'sales.csv' WHERE id > 1"
    fails 1 'sales.csv.*2.*bolt' sql "SELECT avg(item) FROM 'sales.csv'"
    fails 1 'sales.csv.*2.*bolt' sql "SELECT avg(item) FROM (SELECT DISTINCT item FROM 'sales.csv')"
    fails 1 'sales.csv.*2.*bolt' sql "SELECT year(item) FROM 'sales.csv'"
    fails 1 'already a table result' sql "SELECT 1; SELECT 2"
    fails 2 'either a query or --file' sql
    fails 1 'query:1:8' ranks 3 run sql "SELECT FROM"
}

test_other_sql_is_refused_by_name() {
    write_shop
    local feature query
    while IFS='|' read -r feature query; do
        fails 1 "$feature.* is not supported" sql "$query"
    done <<'END'
RIGHT JOIN|SELECT 1 FROM 'sales.csv' RIGHT JOIN 'makers.csv' USING (item)
SEMI JOIN|SELECT 1 FROM 'sales.csv' SEMI JOIN 'makers.csv' USING (item)
window function|SELECT sum(qty) OVER () FROM 'sales.csv'
subquery outside FROM|SELECT 1 FROM 'sales.csv' WHERE id IN (SELECT 1)
EXCEPT|SELECT 1 EXCEPT SELECT 1
WITH RECURSIVE|WITH RECURSIVE r AS (SELECT 1) SELECT * FROM r
sum\(DISTINCT\)|SELECT sum(DISTINCT qty) FROM 'sales.csv'
type FLOAT|SELECT CAST(1 AS FLOAT)
rollup|SELECT 1 FROM 'sales.csv' GROUP BY rollup(item)
INSERT|INSERT INTO t VALUES (1)
END
}

test_deep_nesting_is_refused() {
    printf 'SELECT %s1' "$(printf '(%.0s' {1..100000})" >deep.sql
    fails 1 'nested more than' sql --file deep.sql
    printf 'SELECT 1%s' "$(printf '+1%.0s' {1..100000})" >deep.sql
    fails 1 'nested more than' sql --file deep.sql
    local level script='WITH t0 AS (SELECT 1 AS x)'
    for level in {1..60}; do
        script+=", t$level AS (SELECT * FROM t$((level - 1)) UNION ALL SELECT * FROM t$((level - 1)))"
    done
    fails 1 'more than 10000 queries' sql "$script SELECT * FROM t60"
}
