# shellcheck shell=bash
# Runs what the README and each page of docs/ show, in a folder that starts with tests/data:
#
#   ```sh       is run by bash -e
#   ```text     right after such a block, is its expected standard output
#   ```python   is run
#   ```c        is saved, if its first line is "// NAME.c"

# run_block LANGUAGE BODY LANGUAGE-BEFORE PLACE
run_block() {
    case $1 in
    sh) bash -e -c "$2" >../printed || die "$4: the commands failed" ;;
    python) /usr/bin/python3 -c "$2" >../printed || die "$4: the code failed" ;;
    c) [[ ! $2 =~ ^//\ ([[:alnum:]_-]+\.c)$'\n' ]] || printf '%s' "$2" >"${BASH_REMATCH[1]}" ;;
    text)
        [[ $3 != sh ]] || diff -Z <(printf '%s' "$2") ../printed >&2 || die "$4: the output differs"
        ;;
    esac
}

run_page() {
    local lines line number=0 start=0 language='' before='' body=''
    mapfile -t lines <"$1"
    mkdir page
    cd page || return
    cp -r "$ROOT"/tests/data/* .
    # Pages show more ranks than this machine may have cores.
    export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    export OMPI_MCA_hwloc_base_binding_policy=none
    for line in "${lines[@]}"; do
        number=$((number + 1))
        if ((start == 0)) && [[ $line == '```'* ]]; then
            start=$number language=${line#'```'} body=''
        elif ((start == 0)); then
            [[ -z $line ]] || before=''
        elif [[ $line == '```' ]]; then
            run_block "$language" "$body" "$before" "${1#"$ROOT"/}:$start"
            start=0 before=$language
        else
            body+=$line$'\n'
        fi
    done
    ((start == 0)) || die "$1:$start: the block is not closed"
}

for page in "$ROOT"/README.md "$ROOT"/docs/*.md; do
    if grep -qsE '^```(sh|python)$' "$page"; then
        name=$(basename "$page" .md)
        eval "test_page_${name//[^[:alnum:]]/_}() { run_page $(printf %q "$page"); }"
    fi
done

test_links_lead_somewhere() {
    local page target
    for page in "$ROOT"/README.md "$ROOT"/docs/*.md; do
        while read -r target; do
            [[ -e $(dirname "$page")/$target ]] || die "$page links to $target"
        done < <(grep -oP '\]\(\K[\w./-]+(?=[)#])' "$page")
    done
}
