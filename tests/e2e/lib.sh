# shellcheck shell=bash
# Helpers for the end-to-end tests. Each test_* function runs under `set -e` in an empty folder,
# with rankfold on PATH and the checkout in $ROOT. Tests run side by side. $SANITIZED is set
# under `make test-sanitize`.

die() {
    printf '%s\n' "$*" >&2
    exit 1
}

# skip REASON: ends a test that cannot run here.
skip() {
    printf '%s\n' "$*" >&2
    exit 77
}

# await COMMAND...: waits, for up to a minute, until the command succeeds.
await() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || die "still not true: $*"
        sleep 0.05
    done
}

# ranks N ARGUMENT...: rankfold under mpirun.
ranks() {
    local count=$1
    shift
    # By default mpirun lingers for up to two seconds after a rank has failed.
    OMPI_MCA_odls_base_sigkill_timeout=0 timeout 300 mpirun --oversubscribe --bind-to none -np "$count" rankfold "$@" </dev/null
}

# prints EXPECTED COMMAND...: the command succeeds, with exactly this on standard output.
prints() {
    local expected=$1 actual
    shift
    actual=$("$@") || die "failed: $*"
    diff <(printf '%s\n' "$expected") <(printf '%s\n' "$actual") >&2 || die "wrong output: $*"
}

# fails STATUS PATTERN COMMAND...: the command exits with STATUS and one message, which matches.
fails() {
    local expected=$1 pattern=$2 status=0
    shift 2
    "$@" >stdout.log 2>stderr.log || status=$?
    [[ $status == "$expected" ]] || die "status $status, not $expected: $*: $(cat stderr.log)"
    grep -Eq -- "$pattern" stderr.log || die "no '$pattern' in: $(cat stderr.log)"
    [[ $(grep -c '^rankfold: ' stderr.log) == 1 ]] || die "not one message: $(cat stderr.log)"
}

# same_result A.h5 B.h5 [GROUP]: h5diff finds the tables identical.
same_result() {
    local differences
    differences=$(h5diff -c "$1" "$2" "${3:-/result}") || die "$1 and $2 differ: $differences"
    [[ -z $differences ]] || die "$1 and $2 are not comparable: $differences"
}

# rounds N: how often to repeat something. The sanitizers are slow, and need each path only once.
rounds() {
    if [[ -n ${SANITIZED-} ]]; then echo $(($1 / 3)); else echo "$1"; fi
}
