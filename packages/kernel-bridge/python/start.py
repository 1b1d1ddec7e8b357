"""The kernel's entry. Its one argument is the settings as JSON, and descriptor 3 leads to the host."""

import sys

if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit("The kernel needs CPython 3.10 or later, and this is " + sys.version.split()[0])

from fairlead._server.main import main

main(sys.argv.pop())
