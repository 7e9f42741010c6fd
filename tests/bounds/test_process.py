"""What needs a process of its own: settings read at import, fork, signals and memory."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import confest

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals or rusage")


def python(*arguments, **environment):
    inherited = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
    return subprocess.run(
        [sys.executable, *arguments],
        env=inherited | environment,
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )


def printed(code, **environment):
    done = python("-c", f"import confest, numpy as np\n{code}", **environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_the_kernel_tests_pass_on_the_baseline_path():
    assert "SIMD path: baseline" in printed("confest.show_config()", CONFEST_SIMD="baseline")
    files = [
        str(Path(__file__).with_name(f"test_{name}.py"))
        for name in ("accuracy", "inputs", "reproducible")
    ]
    done = python("-m", "pytest", "-q", "-p", "no:cacheprovider", *files, CONFEST_SIMD="baseline")
    assert done.returncode == 0, done.stdout


def test_an_unknown_simd_path_is_refused():
    assert "CONFEST_SIMD is 'sse9'" in python("-c", "import confest", CONFEST_SIMD="sse9").stderr


def test_thread_settings_in_order(monkeypatch):
    monkeypatch.delenv("CONFEST_NUM_THREADS", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "5,2")
    assert confest.get_num_threads() == 5
    monkeypatch.setenv("CONFEST_NUM_THREADS", "4")
    assert confest.get_num_threads() == 4
    confest.set_num_threads(3)
    assert confest.get_num_threads() == 3
    with pytest.raises(ValueError, match="1 or more"):
        confest.set_num_threads(0)


def test_a_bad_thread_setting_is_reported_from_a_long_call(monkeypatch):
    monkeypatch.setenv("CONFEST_NUM_THREADS", "many")
    with pytest.raises(ValueError, match="CONFEST_NUM_THREADS is 'many'"):
        confest.lower_bound(range(10**6), 0)
    assert confest.lower_bound(0, 0, 0.75) == 0.25


def test_import_loads_no_heavy_library():
    code = """
import sys
confest.rank, confest.BetaPrior, confest.pmf, confest.ngram, confest.rules
print([name for name in ("pandas", "matplotlib", "scipy.stats") if name in sys.modules])
"""
    assert printed(code) == "[]"


@posix_only
def test_a_child_forked_during_calls_can_call():
    code = """
import os, signal, threading
n = np.arange(300_000)
expected = confest.lower_bound(n, n // 3)
def churn():
    while True:
        confest.lower_bound(n[:40], 0, np.random.uniform(0.5, 1))
for _ in range(2):
    threading.Thread(target=churn, daemon=True).start()
statuses = set()
for _ in range(20):
    if not (child := os.fork()):
        signal.alarm(60)
        os._exit(int((confest.lower_bound(n, n // 3) != expected).any()))
    statuses.add(os.waitpid(child, 0)[1])
print(statuses, flush=True)
os._exit(0)
"""
    assert printed(code, CONFEST_NUM_THREADS="3") == "{0}"


@posix_only
@pytest.mark.parametrize("dtype", ["float64", "float32"])  # one long loop, or many short ones
@pytest.mark.parametrize("threads", ["1", "3"])
def test_ctrl_c_stops_a_call_part_way(dtype, threads):
    code = f"""
import os, signal, threading, time
out = np.zeros(10**8)
def interrupt():
    while not out[0]:
        time.sleep(0.001)
    os.kill(os.getpid(), signal.SIGINT)
threading.Thread(target=interrupt).start()
try:
    confest.lower_bound(np.broadcast_to(np.{dtype}(9.5), out.shape), 2.5, out=out)
except KeyboardInterrupt:
    print(out[-1], confest.lower_bound(0, 0, 0.75))
"""
    assert printed(code, CONFEST_NUM_THREADS=threads) == "0.0 0.25"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_cache_is_bounded():
    code = """
def resident_pages():
    return int(open("/proc/self/statm").read().split()[1])
x = np.arange(256)
def visit(alphas):
    for alpha in alphas:
        confest.lower_bound(x + 5, x, alpha)  # touches every page of the table
visit(np.linspace(0.5, 0.6, 50))
before = resident_pages()
visit(np.linspace(0.7, 0.8, 1000))
print(resident_pages() - before)
"""
    assert int(printed(code)) < 2000  # keeping every plan would take over 100,000


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free threading")
def test_no_extension_turns_the_gil_on():
    code = "import sys; confest.pmf, confest.ngram, confest.rules; print(sys._is_gil_enabled())"
    assert printed(code, PYTHON_GIL="") == "False"
