# shellcheck shell=bash
# Compiling, caching and loading a plugin.

# Writes job.c, whose result is ANSWER, after the given lines. Compiling goes through ./cc, which
# logs each plugin that it links.
write_job() {
    printf '%s\n' "$@" >job.c
    cat >>job.c <<'C'
#include <rankfold.h>
static void map(rf_task *task, const rf_batch *) { rf_emit(task, (int)(ANSWER)); }
RF_JOB(.record = RF_LINES(1), .map = map, .key = "answer int");
C
    echo line >in.txt
    if [[ ! -e cc ]]; then
        # shellcheck disable=SC2016 # for the wrapper's own shell
        printf '#!/bin/sh\ncase "$*" in *" -o "*) echo >>"%s/compiled";; esac\nexec cc "$@"\n' \
            "$PWD" >cc
        chmod +x cc
    fi
    export CC=$PWD/cc XDG_CACHE_HOME=$PWD/cache
}

# answers VALUE COMPILATIONS
answers() {
    prints "answer"$'\n'"$1" rankfold run job.c in.txt -o -
    prints "$2" wc -l <compiled
}

test_new_job_runs_as_it_is() {
    rankfold new words
    fails 1 'words.c exists' rankfold new words
    printf 'One two\ntwo, Été\n' >in.txt
    prints $'word,count\none,1\ntwo,2\nété,1' ranks 2 run words.c in.txt -o - -q 2>warnings
    [[ ! -s warnings ]]
}

test_cache_notices_every_change() {
    echo '#define ANSWER 1 + EXTRA' >'the $ header#.h'
    write_job '#include "the $ header#.h"' '// rankfold: -DEXTRA=0'
    answers 1 1
    touch job.c
    answers 1 1
    sed -i 's/1/2/' 'the $ header#.h'
    answers 2 2
    sed -i 's/EXTRA=0/EXTRA=1/' job.c
    answers 3 3
    RANKFOLD_CFLAGS="${RANKFOLD_CFLAGS-} -UEXTRA -DEXTRA=5" answers 7 4
    echo '# a new release' >>cc
    answers 3 5
    sed -i 's/(ANSWER)/(-ANSWER)/' job.c
    answers -1 6
}

test_more_sources_and_libraries() {
    mkdir 'my lib'
    echo 'int shared(void) { return 100; }' | cc -x c -shared -fPIC -o 'my lib/libshared.so' -
    archive() {
        echo "int archived(void) { return $1; }" | cc -x c -c -fPIC -o archived.o -
        ar rcs 'my lib/libarchived.a' archived.o
    }
    archive 10
    echo 'int more(void) { return 1; }' >more.c
    write_job $'// rankfold: more.c -L"my lib" -lshared -larchived\r' \
        'int shared(void), archived(void), more(void);' '#define ANSWER shared() + archived() + more()'
    answers 111 1
    sed -i 's/1/2/' more.c
    answers 112 2
    archive 20
    answers 122 3
    mkdir elsewhere
    prints $'answer\n122' env -C elsewhere rankfold run ../job.c ../in.txt -o -
    prints 3 wc -l <compiled
}

test_checkpoint_outlives_a_recompile() {
    [[ -z ${SANITIZED-} ]] || skip "sanitizers put line numbers in the code"
    local run=(-n 1 --incremental "$ROOT/tests/data/flights.csv" -o out.h5)
    touch gate
    cp "$ROOT/tests/plugins/gated.c" .
    rankfold run gated.c "${run[@]}"
    rm mapped
    mkdir moved
    sed '1i // A comment.' gated.c >moved/gated.c
    rankfold run moved/gated.c "${run[@]}"
    [[ ! -e mapped ]] || die "the same code started over"
    sed -i 's|/ 7|/ 8|' gated.c
    rankfold run gated.c "${run[@]}"
    [[ -e mapped ]] || die "changed code was not noticed"
}

test_one_rank_compiles() {
    write_job '#define ANSWER 1'
    prints $'answer\n1' ranks 3 run job.c in.txt -o -
    prints 1 wc -l <compiled
}

test_racing_runs() {
    local run
    write_job '#define ANSWER 1'
    for run in 1 2 3 4; do
        rankfold run job.c in.txt -o $run.csv &
    done
    wait
    prints $'1\n1\n1\n1' tail -qn 1 [1-4].csv
    answers 1 "$(wc -l <compiled)"
    prints 2 wc -l < <(ls cache/rankfold)
}

test_no_cache_to_write_to() {
    write_job '#define ANSWER 1'
    mkdir temporary
    XDG_CACHE_HOME=/dev/null/cache TMPDIR=$PWD/temporary prints $'answer\n1' \
        rankfold run job.c in.txt -o -
    rmdir temporary
}

test_build() {
    mkdir source headers
    echo '#define ANSWER more()' >headers/answer.h
    echo 'int more(void) { return MORE; }' >more.c
    write_job '#include <answer.h>' 'int more(void);'
    mv job.c source
    rankfold build source/job.c more.c -Iheaders -DMORE=4
    prints $'answer\n4' rankfold run source/job.so in.txt -o -
    head -c 5000 source/job.so >cut.so
    fails 1 'cut.so is damaged' rankfold run cut.so in.txt
    fails 1 'is not a compiled plugin' rankfold run "$(cp more.c text.so && echo text.so)" in.txt
}

test_faults_get_one_message() {
    fails 1 'absent.c: No such file' rankfold run absent.c
    write_job '#define ANSWER oops'
    fails 1 'job.c does not compile' ranks 2 run job.c in.txt
    prints 1 grep -c 'error: .*oops' stderr.log
    CC=absent-cc fails 1 "no C compiler: 'absent-cc'" rankfold run job.c in.txt
    write_job 'int lost(void);' '#define ANSWER lost()'
    fails 1 'undefined symbol: lost; name its library' rankfold run job.c in.txt
    # shellcheck disable=SC2016 # it must not run
    write_job '// rankfold: $(touch hacked)'
    fails 1 'cannot read the flags' rankfold run job.c in.txt
    [[ ! -e hacked ]]
    write_job '#include <rankfold.h>' '#undef RF_VERSION' '#define RF_VERSION 99' '#define ANSWER 1'
    fails 1 'built for version 99' rankfold run job.c in.txt
    echo 'int nothing;' >job.c
    fails 1 'job.c has no RF_JOB' rankfold run job.c in.txt
    printf '#include <rankfold.h>\nRF_JOB(.options = RF_OPTIONS({.name = "memory"}));\n' >job.c
    fails 1 'declares the option --memory' rankfold run job.c in.txt
}

write_overflowing_job() {
    [[ -z ${SANITIZED-} ]] || skip "the program itself is sanitized"
    write_job '#include <stdlib.h>' '#define ANSWER overflow()' \
        'static int overflow(void) { volatile char *p = calloc(4, 1); return p[4]; }'
    export RANKFOLD_CFLAGS=-O0
}

test_gdb_stops_in_the_plugin() {
    command -v gdb || skip "no gdb"
    write_overflowing_job
    gdb -nx -batch -ex 'set breakpoint pending on' -ex 'break job.c:3' -ex run \
        --args rankfold run -n 1 job.c in.txt >log
    grep 'overflow () at job.c:3' log || die "$(cat log)"
}

test_valgrind_names_the_line() {
    command -v valgrind || skip "no valgrind"
    write_overflowing_job
    valgrind -q rankfold run -n 1 job.c in.txt 2>log
    grep -A 1 'Invalid read' log | grep 'overflow (job.c:3)'
}

test_asan_names_the_line() {
    write_overflowing_job
    CC=gcc RANKFOLD_CFLAGS='-O0 -fsanitize=address' LD_PRELOAD=$(gcc -print-file-name=libasan.so) \
        rankfold run -n 1 job.c in.txt 2>log && die "ASan saw nothing"
    grep 'heap-buffer-overflow.*job.c:3' log
}
