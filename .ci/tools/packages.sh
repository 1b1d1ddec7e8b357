# Each package alone, the installed command, and a release to a loopback registry.
after_tests+=("npm run check:packages")
