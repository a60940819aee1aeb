"""Acts in the middle of a call. It goes by CPU time, which other work on the host does not move."""

import os
import signal
import threading
import time
from collections.abc import Callable


def wait_until_others_spend(cpu_seconds: float) -> None:
    """Returns once the process's other threads have worked for so much longer."""

    def spent() -> float:
        return time.process_time() - time.thread_time()

    end = spent() + cpu_seconds
    while spent() < end:
        time.sleep(0.005)


def cpu_seconds_of(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def interrupt(work: Callable[[], object], after_cpu_seconds: float = 0.1) -> None:
    """Ctrl-C comes from a thread, which also shows that the work lets go of the GIL."""

    def press() -> None:
        wait_until_others_spend(after_cpu_seconds)
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=press, daemon=True).start()
        work()
    except KeyboardInterrupt:
        return
    raise AssertionError("the work ended without a KeyboardInterrupt")
