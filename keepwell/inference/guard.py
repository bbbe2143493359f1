"""Kills a child when its parent dies. Run as a script, with the child's id as the argument.

Its stdin is a pipe that only the parent holds, so reading ends when the parent does, however
that happens. A thread in the child would not do: importing torch and tracing a model hold the
GIL for seconds, and on Windows a blocked read of stdin can hang a native import.
"""

import os
import signal
import sys

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdin.buffer.read()
    # Windows has no SIGKILL, and there any ordinary signal ends the process outright.
    os.kill(int(sys.argv[1]), getattr(signal, "SIGKILL", signal.SIGTERM))
