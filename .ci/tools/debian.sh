#!/usr/bin/env bash
# Installs the Debian packages that tests need, where they are missing.
set -euo pipefail
packages=(bubblewrap chromium git-lfs lsof openssl postgresql strace tmux)
# The sandbox's tests run these inside it, and it enters its network and sets limits with util-linux.
packages+=(curl git python3-pip python3-venv util-linux mount default-jdk-headless maven libmaven-compiler-plugin-java junit5)

missing=()
for package in "${packages[@]}"; do
  dpkg-query --show --showformat='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
done
((${#missing[@]})) || exit 0
sudo=()
((EUID == 0)) || sudo=(sudo)
"${sudo[@]}" apt-get update -qq
"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
