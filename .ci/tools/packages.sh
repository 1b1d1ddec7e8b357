# Each package alone, and the installed command.
after_tests+=("npm run check:packages")
