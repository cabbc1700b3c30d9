# shellcheck shell=bash
# The command line: help, options and what submit checks and writes.

SETTINGS=$ROOT/tests/plugins/settings.c

# setting NAME ARGUMENT...: one row of the job that reports its settings.
setting() {
    rankfold run "$SETTINGS" -o - "${@:2}" | sed -n "s/^$1=//p"
}

test_help_and_version() {
    local command
    rankfold --help | grep '^Examples:'
    for command in run submit new build jobs show report; do
        rankfold "$command" --help | grep -i "usage: rankfold $command"
    done
    rankfold run "$SETTINGS" --help >help
    grep -E -- '--count N +\(default: 3\)' help
    grep -E -- '--loud +be loud' help
    rankfold run stats --help | grep -- '^Usage: rankfold run stats --of COL'
    prints 3 grep -cE '^rankfold [0-9.]+$|MPI.*[0-9]|^HDF5 [0-9.]+$' <(rankfold --version)
    rankfold jobs | grep -E '^wordcount +[A-Z]'
    fails 1 'No space left' sh -c 'rankfold jobs >/dev/full'
}

test_manual_names_every_option() {
    local option
    for option in $(rankfold run --help | grep -oP '^  (-., )?\K--[a-z-]+'); do
        sed 's/\\-/-/g' "$ROOT/src/packaging/rankfold.1" | grep -- "$option" >/dev/null ||
            die "the man page lacks $option"
    done
}

test_mistakes_name_the_nearest() {
    fails 2 'did you mean submit' rankfold sumbit
    fails 2 'did you mean wordcount' rankfold run wordcont
    fails 2 'did you mean --overwrite' rankfold run stats --overwite
    fails 2 'unknown option --cuont; did you mean --count' rankfold run "$SETTINGS" --cuont=1
    fails 2 'unknown option -of; did you mean --of' rankfold run stats -of x
    touch mine.c
    fails 2 'did you mean mine.c' rankfold run mine
    fails 2 'name a job' rankfold run
}

test_wrong_values() {
    local option
    fails 2 'stats needs --of' rankfold run stats in.csv
    fails 2 '--by needs a value' rankfold run stats --of x --by
    fails 2 '--of is given twice' rankfold run stats --of x --of y
    fails 2 '--quiet takes no value' rankfold run "$SETTINGS" --quiet=no
    fails 2 'it takes auto, tree or shuffle' rankfold run "$SETTINGS" --reduce star
    for option in --count=1.5 --count=99999999999999999999 --ratio=x --memory=-1 --memory=5Q \
        --memory=99999999T --chunk-size=0 --ranks=0 --watch=0 --checkpoint-every=inf --skip=-1 \
        '--delimiter=;;' --decimal=x --type=x --type=x=blob --format=xml --bad-rows=keep; do
        fails 2 "${option%%=*} '.*': it takes" rankfold run "$SETTINGS" "$option"
    done
    fails 2 'needs --checkpoint' rankfold run "$SETTINGS" --checkpoint-every 5
    fails 2 'give -o FILE' rankfold run "$SETTINGS" --incremental
    fails 1 '--list absent: No such file' rankfold run "$SETTINGS" --list absent
    fails 1 '--scratch absent: No such file' rankfold run "$SETTINGS" --scratch absent
}

test_options_reach_the_job() {
    prints 3 setting count
    prints -7 setting count --count -7
    prints 0.001 setting ratio --ratio=1e-3
    prints no setting loud
    prints yes setting loud --loud
    prints '-- a comment' setting query '-- a comment'
    prints --loud setting query -- --loud
    prints 768 setting MiB --memory 0.75G
    prints 256 setting MiB --memory 256mib
    SLURM_MEM_PER_NODE=1000 prints 700 setting MiB
}

test_submit_checks_before_queueing() {
    local submit=(rankfold submit --dry-run)
    printf 'k,n\na,1\n' | tee in.csv >in-4.csv
    fails 2 'needs -- before the job' "${submit[@]}" stats --of n in.csv -o out.h5
    fails 2 'needs -o FILE' "${submit[@]}" -- stats --of n in.csv
    fails 2 'needs %a' "${submit[@]}" --array=4-5 -- stats --of n in-%a.csv -o out.h5
    fails 1 'absent.csv' "${submit[@]}" -- stats --of n absent.csv -o out.h5
    fails 1 'in-7.csv' "${submit[@]}" -a 7,4 -- stats --of n in-%a.csv -o out-%a.h5
    "${submit[@]}" -- stats --of nn in.csv -o out.h5 2>message && die "an unknown column passed"
    grep nn message
    touch old.h5
    "${submit[@]}" -- stats --of n in.csv -o old.h5 2>message && die "an existing output passed"
    grep -- --overwrite message
    "${submit[@]}" --dependency=afterok:1 -- stats --of n absent.csv -o out.h5 >/dev/null
    fails 1 'sbatch was not found' env PATH=/absent "$BUILD/bin/rankfold" submit -- stats --of n \
        in.csv -o out.h5
    prints '' echo "$(find . -name 'out*' -o -name '.?*')"
}

test_warning_follows_the_time_limit() {
    local limit
    for limit in 1=10 20=120 20:01=126 1:00:00=360 0-1=360 0-1:10=420 2-0=600 UNLIMITED=120; do
        rankfold submit --dry-run --time "${limit%=*}" --time-min=1 -- "$SETTINGS" -o out.h5 |
            grep -x "#SBATCH --signal=B:USR1@${limit#*=}"
    done
}

test_batch_script_keeps_names_literal() {
    # shellcheck disable=SC2016 # nothing is to expand
    local name=$'it\'s "a" $(touch hacked) `x` $HOME %j \\ é\n#SBATCH --hold\n;'
    printf 'n\n1\n2\n' >"-$name 4.csv"
    rankfold submit --dry-run --array=4 --comment="$name" -- stats --of n --null "$name" -n 1 \
        -o "$name%a.csv" -- "-$name %a.csv" >script
    prints 4 grep -c '^#SBATCH' script
    SLURM_ARRAY_TASK_ID=4 bash script
    prints 2,3 cut -d , -f 1,2 <(tail -n 1 <"${name}4.csv")
    [[ ! -e hacked ]]
}

# completes WORD...: what is offered for the last word.
completes() {
    # shellcheck source=/dev/null
    . "$ROOT/src/packaging/completion.bash"
    COMP_WORDS=(rankfold "$@")
    COMP_CWORD=$#
    _rankfold rankfold || true
    echo "${COMPREPLY[*]}"
}

test_completion() {
    touch wombat.c wombat.txt
    prints submit completes su
    prints 'wombat.c wordcount' completes run wo
    prints --stop-words completes run wordcount --sto
    prints --stop-words completes submit -N 2 -- wordcount --sto
    prints --dry-run completes submit --dr
    prints shuffle completes run stats --reduce sh
}
