# shellcheck shell=bash

test_install_from_the_archive() {
    [[ -z ${SANITIZED-} ]] || skip "it makes a build of its own"
    make -s -C "$ROOT" BUILD="$PWD" dist
    tar -xzf rankfold-*.tar.gz
    make -s -C rankfold-*/ BUILD=build CFLAGS=-O0 PREFIX=/opt/rf DESTDIR="$PWD/stage" install
    rm -r rankfold-*
    mv stage/opt/rf 'moved here'
    PATH="$PWD/moved here/bin:$PATH"

    rankfold new words
    echo 'one two two' >in.txt
    prints $'word,count\none,1\ntwo,2' rankfold run -n 2 words.c in.txt -o -
    rankfold submit --dry-run -- wordcount in.txt -o out.csv -n 1 | bash
    prints $'word,count\none,1\ntwo,2' cat out.csv

    ln -s 'moved here' link
    # shellcheck disable=SC2046 # a list of flags
    cc -shared words.c -o words.so $(PKG_CONFIG_PATH=link/lib/pkgconfig pkg-config --cflags --libs rankfold)
    prints $'word,count\none,1\ntwo,2' link/bin/rankfold run words.so in.txt -o -
}

test_uninstall_removes_only_ours() {
    mkdir -p 'my prefix/lib/rankfold'
    touch 'my prefix/lib/rankfold/theirs.so'
    make -s -C "$ROOT" BUILD="$BUILD" -o all PREFIX="$PWD/my prefix" install
    [[ -s 'my prefix/share/man/man1/rankfold.1' ]]
    make -s -C "$ROOT" BUILD="$BUILD" PREFIX="$PWD/my prefix" uninstall
    prints 'my prefix/lib/rankfold/theirs.so' find 'my prefix' -type f
}

test_program_without_its_jobs() {
    mkdir bin
    cp "$BUILD/bin/rankfold" bin
    fails 1 "no bundled jobs in $PWD/lib/rankfold" bin/rankfold run stats
}

test_missing_library_names_its_package() {
    echo '#error' >csv.h
    make -s -C "$ROOT" BUILD="$PWD/build" CPPFLAGS="-I$PWD" 2>log && die "it built"
    grep 'missing: libcsv .*libcsv-dev' log
    make -s -C "$ROOT" BUILD="$PWD/build" MPICC=absent-mpicc 2>log && die "it built"
    grep 'absent-mpicc.*libopenmpi-dev' log
}

test_an_old_compiler_is_named() {
    local old='mpicc -U__clang_major__ -U__GNUC__ -D__GNUC__=15'
    make -s -C "$ROOT" BUILD="$PWD/build" MPICC="$old" 2>log && die "it built"
    grep "too old: '$old' must be GCC 16" log
    rankfold new words
    RANKFOLD_CFLAGS=-std=gnu17 rankfold build words.c 2>log && die "the plugin compiled"
    grep 'rankfold.h needs C23: set CC' log
}
