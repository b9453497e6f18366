"""Threads, signals, forks and exit."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import windrow as wr

PRELUDE = """
        import numpy as np
        import windrow as wr
        noise = np.random.default_rng(0).integers(0, 256, (600, 800, 3), np.uint8)
"""
# Minutes of work on any machine.
LONG_JOB = "wr.slic_batch(np.broadcast_to(noise, (200, *noise.shape)), iterations=1000, device=cpu)"


def test_importing_starts_no_thread_or_driver_and_needs_only_numpy(python):
    python("""
        import os, sys
        import numpy
        threads, modules = len(os.listdir("/proc/self/task")), set(sys.modules)
        import windrow
        windrow.skimage.slic
        assert len(os.listdir("/proc/self/task")) == threads
        added = {name.split(".")[0] for name in set(sys.modules) - modules}
        assert added - sys.stdlib_module_names <= {"numpy", "windrow"}, added
        windrow.superpixels(numpy.zeros((50, 50)))
        assert "libvulkan" not in open("/proc/self/maps").read()
    """)


def test_threads_share_a_device(photo, device):
    def job(shift):
        return wr.superpixels(
            wr.denoise(np.roll(photo, shift), device=device), device=device
        ).labels

    with ThreadPoolExecutor(8) as pool:
        for shift, labels in enumerate(pool.map(job, range(16))):
            assert_array_equal(labels, wr.superpixels(wr.denoise(np.roll(photo, shift))).labels)


@pytest.mark.parametrize("threads", [1, 0])
def test_other_threads_run_during_a_job_and_ctrl_c_stops_it(python, threads):
    output = python(f"""{PRELUDE}
        import os, signal, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        cpu = wr.Device.cpu(threads={threads})

        def press_once_the_job_runs():
            while cpu.counters().live_bytes == 0:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=press_once_the_job_runs).start()
        start = time.process_time()
        try:
            {LONG_JOB}
        except KeyboardInterrupt:
            print(time.process_time() - start < 10, cpu.counters().live_bytes)
        assert wr.superpixels(noise, device=cpu).count > 0
    """)
    assert output == "True 0"


@pytest.mark.parametrize("parent_uses_gpu", [False, True])
def test_a_child_forked_from_a_busy_parent_works_or_says_why_not(python, parent_uses_gpu):
    output = python(f"""{PRELUDE}
        import multiprocessing, threading
        expected = wr.superpixels(wr.denoise(noise)).labels
        inherited = wr.upload("gpu" if {parent_uses_gpu} else "cpu", np.uint32([2, 1]))
        done = threading.Event()

        def keep_busy():
            while not done.is_set():
                wr.add(inherited, 1).read()
                wr.denoise(noise)

        def in_child(_):
            assert np.array_equal(wr.superpixels(wr.denoise(noise)).labels, expected)
            outcomes = set()
            for values, device in ((inherited, None), ([2, 1], "gpu")):
                try:
                    outcomes.add(str(np.asarray(wr.add(values, 1, device=device))))
                except wr.Error as error:
                    outcomes.add("forked" if "fork" in str(error) else str(error))
            return outcomes

        busy = threading.Thread(target=keep_busy)
        busy.start()
        try:
            with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
                print(*set().union(*pool.map_async(in_child, range(4), 1).get(120)))
        finally:
            done.set()
    """)
    assert output == ("forked" if parent_uses_gpu else "[3 2]")


def test_the_process_ends_cleanly_while_daemon_threads_compute(python):
    python(f"""{PRELUDE}
        import threading, time
        wr.register_operator("same", "a", cpu=lambda a, b, c: a)
        kept = wr.wrap("cpu", noise), wr.upload("gpu", noise)

        def forever():
            while True:
                wr.median(noise[:50])

        for _ in range(4):
            threading.Thread(target=forever, daemon=True).start()
        time.sleep(0.2)
    """)


CALLS_BACK = {
    "tiles": "wr.map_tiles(noise[:99], slow, device='cpu')",
    "job": "wr.run(lambda device: slow(wr.median(noise[:9], device=device)))",
    "operator": "wr.elementwise('slow', [np.zeros(1 << 20, 'f4')], device='cpu')",
    "failure": "with contextlib.suppress(wr.Error): wr.map_tiles(noise[:99], fail)",
    "argument": "wr.median(noise[:9], size=Three())",
    "release": "wr.median(wr.wrap('cpu', Owner(noise.shape, 'u1').view(np.ndarray)))",
    "paths": "wr.Drawing(9, 9, wr.trace(noise[:9, :9], preset='pixel').paths)",
}


@pytest.mark.parametrize("call", CALLS_BACK)
def test_the_process_ends_cleanly_while_daemon_threads_are_called_back(python, call):
    """Python ends such a thread when it next asks for the GIL. A slow exit gives it time to."""
    python(f"""{PRELUDE}
        import contextlib, sys, threading, time
        started = threading.Event()

        def slow(value, *others):
            started.set()
            time.sleep(0.002)
            return value

        def fail(tiles):
            wr.median(slow(tiles))

        class Three:
            def __index__(self):
                return slow(3)

        class Owner(np.ndarray):
            def __del__(self):
                slow(self)

        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)

        def forever():
            while True:
                {CALLS_BACK[call]}
                started.set()

        wr.register_operator("slow", "a", cpu=slow)
        sys.modules["lingering"] = SlowExit()
        for _ in range(3):
            threading.Thread(target=forever, daemon=True).start()
        assert started.wait(60)
    """)
