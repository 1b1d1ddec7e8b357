# The compatibility tests build the first release from git's history.
[[ $(git rev-parse --is-shallow-repository) == false ]] || git fetch --quiet --unshallow
