import os
import signal
import threading

# A shell's background job ignores Ctrl-C, and so would the processes that some tests interrupt.
if threading.current_thread() is threading.main_thread():
    signal.signal(signal.SIGINT, signal.default_int_handler)

# The tests run on every core already.
os.environ.setdefault("OMP_NUM_THREADS", "1")
