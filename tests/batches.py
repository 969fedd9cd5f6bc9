"""What the tests of batches share. Workers import `behave` from here."""

import json
import os
import signal
import time

from idme_asp import generate


def write_problems(path, count):
    path.write_text("".join(json.dumps(keys) + "\n" for keys in generate("hidden", 4, count)))
    return path


def wait_for_results(path, count):
    deadline = time.monotonic() + 60
    while not path.exists() or path.read_bytes().count(b"\n") < count:
        assert time.monotonic() < deadline
        time.sleep(0.002)


def behave(how):
    if how == "ground for ever":
        import clingo

        control = clingo.Control()
        control.add("n(1..3000). :- n(A), n(B), n(C), n(D), A*B + C*D < 0.")
        control.ground()
    elif how == "ground too much":
        import clingo

        control = clingo.Control()
        control.add("n(1..2000000000).")
        control.ground()
    elif how == "allocate":
        bytearray(2**31)
    elif how == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    elif how == "raise":
        raise KeyError("oops")
    print("chatter must not disturb the answers")
    return how
