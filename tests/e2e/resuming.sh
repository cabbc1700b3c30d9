# shellcheck shell=bash
# What the tests of checkpoints, incremental runs and failures share.

# shellcheck disable=SC2034 # for the tests
EVERY_STAGE=$ROOT/tests/plugins/every_stage.c

# rows FIRST LAST: lines of name, id and x.
rows() {
    awk -v first="$1" -v last="$2" 'BEGIN {
        for (i = first; i <= last; i++) printf "k%d,%d,%.3f\n", i * 7919 % 101, i, i * 104729 % 9973 / 7
    }'
}

# table FIRST LAST: the same, under a header.
table() {
    echo name,id,x
    rows "$@"
}

# on N ARGUMENT...: `rankfold run` on N ranks of its own starting.
on() {
    OMPI_MCA_odls_base_sigkill_timeout=0 timeout 300 rankfold run "$2" -n "$1" "${@:3}"
}

# counter FILE.h5 NAME
counter() {
    rankfold run sql "SELECT coalesce(sum(value), 0) FROM '$1' WHERE name = '$2'" \
        --table /run/counters --quiet -o - | tail -n 1
}

# mapped STAGE: how many rows every_stage.c has mapped in it.
mapped() {
    awk -v stage="$1" '$1 == stage { rows += $2 } END { print rows + 0 }' mapped
}

# same_tables A.h5 B.h5: all but /run is identical.
same_tables() {
    local differences
    differences=$(h5diff -c --exclude-path /run "$1" "$2") || die "$1 and $2 differ: $differences"
    [[ -z $differences ]] || die "$1 and $2 are not comparable: $differences"
}

# says PATTERN COMMAND...: the command succeeds, with this on standard error.
says() {
    "${@:2}" 2>stderr.log || die "failed: ${*:2}: $(cat stderr.log)"
    grep -Eq -- "$1" stderr.log || die "no '$1' in: $(cat stderr.log)"
}

equal() {
    [[ $1 == "$2" ]] || die "'$1' is not '$2', at line ${BASH_LINENO[0]}"
}
