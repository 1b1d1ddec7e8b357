#!/usr/bin/env bash
# Runs a command with an empty environment, a scratch home, and a network that holds only its own loopback.
# With CONFINE_OTHER_USER, root runs it as the account `nobody`, and anyone else as the root of a user namespace.
set -euo pipefail
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/home" "$scratch/tmp"
# Under root, Postgres runs as another user.
chmod go+x "$scratch"
other=()
if [[ -n ${CONFINE_OTHER_USER-} ]] && ((EUID == 0)); then
  # Bubblewrap must be able to read each folder on the way to a mount.
  chown -R nobody "$scratch"
  chmod go+r "$scratch"
  # A folder on the way that is closed to that account, such as /root, is covered by one that holds only what is needed.
  checkout=$(cd "$(dirname "$0")/../../.." && pwd -P) covers=() binds=()
  # The program's libraries lie beside its `bin`.
  prefix=$(dirname "$(dirname "$(realpath "$1")")")
  for needed in "$checkout" "$(realpath "$checkout/.toolchain")" "$prefix" "$scratch"; do
    way=
    IFS=/ read -ra names <<<"${needed#/}"
    for name in "${names[@]}"; do
      way+=/$name
      [[ $(stat -c %A "$way") == *r?[xt] ]] || covers=(--tmpfs "$way" "${covers[@]}")
      binds+=(--dir "$way")
    done
    binds+=(--bind "$needed" "$needed")
  done
  other=("${covers[@]}" "${binds[@]}" setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
elif [[ -n ${CONFINE_OTHER_USER-} ]]; then
  other=(--unshare-user --uid 0 --gid 0)
fi
bwrap --dev-bind / / --unshare-net --die-with-parent "${other[@]}" \
  env -i PATH=/usr/bin:/bin HOME="$scratch/home" TMPDIR="$scratch/tmp" NO_COLOR=1 FAIRLEAD_CONFINED=1 "$@"
