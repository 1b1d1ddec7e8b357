debian_install bubblewrap chromium openssl tmux
