# Bash completion for rankfold. Jobs and options come from the program's own help.
# shellcheck shell=bash

_rankfold() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command=${COMP_WORDS[1]} words='' job_at=2 job=()

    if [[ $command == submit ]]; then
        until ((job_at > COMP_CWORD)) || [[ ${COMP_WORDS[job_at - 1]} == -- ]]; do
            ((job_at++))
        done
    fi
    # Only a bundled job is asked for its options: a source would be compiled, and its code loaded.
    [[ ${COMP_WORDS[job_at]-.} == *.* ]] || job=("${COMP_WORDS[job_at]}")

    COMPREPLY=()
    case $previous in
    --format) words='csv jsonl hdf5 libsvm text' ;;
    --reduce) words='auto tree shuffle' ;;
    --bad-rows) words='stop skip' ;;
    --launcher) words='mpirun srun' ;;
    *)
        if ((COMP_CWORD == 1)); then
            words='run submit new build jobs show report --help --version'
        elif [[ $command != @(run|submit) ]] || ((job_at > COMP_CWORD)); then
            [[ $current != -* ]] || words=$("$1" "$command" --help 2>/dev/null | _rankfold_options)
        elif ((job_at == COMP_CWORD)); then
            words=$("$1" jobs 2>/dev/null | cut -d ' ' -f 1)
            compopt -o filenames -o plusdirs 2>/dev/null
            mapfile -t COMPREPLY < <(compgen -f -- "$current" | grep -E '\.(c|so)$')
        elif [[ $current == -* ]]; then
            words=$("$1" run "${job[@]}" --help 2>/dev/null | _rankfold_options)
        fi
        ;;
    esac
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$words" -- "$current")
}

_rankfold_options() {
    grep -oE -- '--[a-z][a-z0-9-]*' | sort -u
}

complete -o default -F _rankfold rankfold
