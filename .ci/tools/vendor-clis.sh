# The primed pool's contract tests, against pinned copies of the Claude and Codex CLIs that can reach only a mock.
debian_install bubblewrap
packages/primed-pool/contract/install.sh
after_tests+=("npm run x -- packages/primed-pool/contract/run.sh")
