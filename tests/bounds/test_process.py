"""What needs a process of its own: settings read at import, fork, signals and memory."""

import os
import sys
import sysconfig
from importlib.util import find_spec

import pytest

import confest
from tests.bounds.processes import printed

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals or rusage")


def needs(library):
    """The wheels are tested without the optional libraries."""
    return pytest.mark.skipif(not find_spec(library), reason=f"needs {library}")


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
def test_a_fork_waits_for_the_imports_of_another_threads_first_call():
    code = """
import os, signal, sys, threading, time
started = threading.Event()
def hold_up(event, arguments):
    if event == "exec" and arguments[0].co_filename.endswith("ratings.py") and not started.is_set():
        started.set()
        time.sleep(0.2)
sys.addaudithook(hold_up)
threading.Thread(target=lambda: confest.ratings.lower_bound([1, 2, 3])).start()
assert started.wait(60)
if not (child := os.fork()):
    signal.alarm(20)
    os._exit(int(not 1 < confest.ratings.lower_bound([1, 2, 3]) < 3))
print(os.waitpid(child, 0)[1])
"""
    assert printed(code) == "0"


@pytest.mark.parametrize(
    "column",
    [
        "np.array",
        pytest.param("__import__('polars').Series", marks=needs("polars")),
        # Unlike pyarrow.array, this leaves pandas unloaded.
        pytest.param(
            "lambda v, pa=__import__('pyarrow'): "
            "pa.Array.from_buffers(pa.int64(), 3, [None, pa.py_buffer(np.array(v, np.int64))])",
            marks=needs("pyarrow"),
        ),
    ],
    ids=["NumPy", "Polars", "Arrow"],
)
def test_no_array_function_imports_where_a_fork_would_not_wait(column):
    code = f"""
import sys
from confest._support import forks
n, x = map({column}, ([10, 200, 30], [1, 150, 3]))
bare = []
sys.addaudithook(lambda event, what: event != "import" or forks._importing or bare.append(what[0]))
confest.interval(n, x, [0.9, 0.8, 0.9], out=(np.empty(3), np.empty(3)))
confest.compare(n, x, n, x), confest.q_values(confest.probability_above(n, x, 0.5))
confest.exposure.lower_bound(n, x), confest.BetaPrior.fit(n, x), confest.Wilson()(n, x)
confest.ratings.lower_bound([n, x]), confest.ratings.lower_bound([1, 2, 3])
print(bare)
"""
    assert printed(code) == "[]"


@pytest.mark.parametrize(
    "table",
    [
        "__import__('pandas').read_csv(text)",
        pytest.param("__import__('polars').read_csv(text)", marks=needs("polars")),
        pytest.param("__import__('pyarrow.csv').csv.read_csv(text)", marks=needs("pyarrow")),
        pytest.param("__import__('pyarrow.csv').csv.open_csv(text)", marks=needs("pyarrow")),
    ],
    ids=["pandas", "Polars", "Arrow", "stream"],
)
def test_no_ranking_or_fit_imports_where_a_fork_would_not_wait(table):
    code = f"""
import io, sys
from confest._support import forks
rows = "k,n,x,r\\n" + "".join(f"k{{i % 3}},100,{{i}},{{i % 5 + 1}}\\n" for i in range(30))
tables = iter([{table} for text in map(io.BytesIO, [rows.encode()] * 6)])
bare = []
sys.addaudithook(lambda event, what: event != "import" or forks._importing or bare.append(what[0]))
confest.rank(next(tables), "n", "x", top=3, within="k", prior="fit")
confest.rank(next(tables), "n", "x", by="k", above="average", details=True)
confest.rank(next(tables), "n", "x", prior=confest.PriorModel("k", "r"))
confest.exposure.rank(next(tables), "n", "x")
confest.ratings.rank(next(tables), rating="r", by="x")
if not hasattr(last := next(tables), "read_next_batch"):
    confest.PriorModel("k").fit(last, "n", "x")
print(bare)
"""
    assert printed(code) == "[]"


@needs("sklearn")
def test_every_public_module_is_an_attribute():
    code = """
import pkgutil
names = {module.name for module in pkgutil.iter_modules(confest.__path__)}
public = {name for name in names if name[0] != "_"} - {"cli"}
print(sorted(public - set(vars(confest)) - set(confest._SUBMODULES)), confest.encoders.__name__)
"""
    assert printed(code) == "[] confest.encoders"


@posix_only
@pytest.mark.parametrize(
    ("dtype", "out_dtype", "size"),
    [
        ("float64", "float64", 12 * 10**6),  # one long loop
        ("float64", "float64", 8 * 10**6),  # one that might be a buffer
        ("float32", "float64", 12 * 10**6),  # many short ones
        ("float64", "float32", 12 * 10**6),  # whose results NumPy copies from a buffer
    ],
)
@pytest.mark.parametrize("threads", ["1", "3"])
def test_ctrl_c_leaves_each_entry_right_untouched_or_nan(dtype, out_dtype, size, threads):
    code = f"""
import os, signal, threading, time
# Rows differ, so a stale value is a wrong one. So small a shape takes the solver, which is slow.
n = 9.5 + np.arange({size} // 10**4, dtype="{dtype}")[:, None]
out = np.zeros((len(n), 10**4), "{out_dtype}")
def bound(n, **options):
    return confest.upper_bound(n, 0, prior=(0.03, 2), **options)
expected = bound(n).astype(out.dtype)
n = n.repeat(out.shape[1], axis=1)
def interrupt():
    while not out[0, 0]:
        time.sleep(0.001)
    os.kill(os.getpid(), signal.SIGINT)
threading.Thread(target=interrupt).start()
try:
    bound(n, out=out)
except KeyboardInterrupt:
    right = out == expected
    print((right | (out == 0) | np.isnan(out)).all(), right[0, 0], right[-1, -1])
    print(confest.lower_bound(0, 0, 0.75))
"""
    assert printed(code, CONFEST_NUM_THREADS=threads).split() == ["True", "True", "False", "0.25"]


@posix_only
def test_a_signal_handler_that_calls_numpy_hides_no_invalid_entry():
    code = """
import signal
n, x = np.full(6 * 10**6, 9, np.float32), np.full(6 * 10**6, 2.5, np.float32)
x[5] = 10
handled = []
signal.signal(signal.SIGALRM, lambda *_: handled.append(np.add(np.ones(3), 1)))
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
for bound in confest.lower_bound, confest.ufuncs.lower_bound:
    try:
        with np.errstate(invalid="raise"):
            bound(n, x, 0.99)
    except ValueError:
        print("ValueError")
    except FloatingPointError:
        print("FloatingPointError")
signal.setitimer(signal.ITIMER_REAL, 0)
print(bool(handled))
"""
    assert printed(code).split() == ["ValueError", "FloatingPointError", "True"]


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
