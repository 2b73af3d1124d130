#!python
"""Becomes the roe command, which is in the package's folder. It imports little, to start fast."""

import os
import signal
import sys
from importlib.util import find_spec

# Python ignores these two, and the command would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
package = find_spec("roe")
for folder in (package and package.submodule_search_locations) or ():
    if os.path.isfile(command := os.path.join(folder, "bin", "roe")):
        os.execv(command, sys.argv)
sys.exit(f"error: {sys.executable} finds no package roe with the command; install roe-egraph again")
