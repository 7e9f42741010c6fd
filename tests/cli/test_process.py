"""What only a real process shows: pipes, terminals, signals and missing extras."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import pytest

CONFEST = [sys.executable, "-m", "confest"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes, terminals, signals")


def endless_table():
    process = subprocess.Popen(
        [*CONFEST, "table", "--max-n", "1000000"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    assert process.stdout.readline() == b"n,x,mle,posterior_mean,lower\n"
    return process


@posix_only
def test_a_closed_pipe_is_quiet():
    with endless_table() as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@posix_only
def test_a_closed_pipe_is_quiet_for_rules(tmp_path):
    (tmp_path / "b.dat").write_text(" ".join(map(str, range(300))))
    with subprocess.Popen(
        [*CONFEST, "rules", tmp_path / "b.dat", "--pairs"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONUNBUFFERED": ""},
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b"Note: read 1 basket(s) of 300 different item(s).\n"


@posix_only
def test_ctrl_c():
    with endless_table() as process:
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == b"Stopped.\n"
    assert process.returncode == 130


@posix_only
def test_a_terminal_gets_a_table_and_progress(tmp_path):
    (tmp_path / "t.csv").write_text("id,n,x\nab,1,1\n")
    screen, terminal = os.openpty()
    command = [*CONFEST, "rank", "t.csv", "--trials", "n", "--successes", "x"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80"}
    shown = b""
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, cwd=tmp_path, env=environment):
        os.close(terminal)
        with contextlib.suppress(OSError):  # how Linux reports the end
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert b"Reading" in shown
    assert shown.split()[-4:] == [b"ab", b"1", b"1", b"0.10000"]


def test_a_pipe_gets_utf8_in_any_locale():
    table = "id,n,x\n東京,1,1\n".encode()
    run = subprocess.run(
        [*CONFEST, "rank", "-", "--trials", "n", "--successes", "x"],
        input=table,
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert "東京".encode() in run.stdout


@pytest.mark.parametrize(
    ("module", "extra"), [("click", "cli"), ("pyarrow", "cli"), ("matplotlib", "plot")]
)
def test_a_missing_extra_says_how_to_install_it(module, extra, tmp_path):
    script = f"import sys; sys.modules[{module!r}] = None; from confest.cli import main; main()"
    arguments = ["rank", "-", "--trials", "n", "--successes", "x", "--plot", tmp_path / "r.png"]
    run = subprocess.run(
        [sys.executable, "-c", script, *arguments], input="", capture_output=True, text=True
    )
    assert run.returncode == 1
    assert f"add confest's {extra} extra with: " in run.stderr
    assert ("ranks tables" in run.stderr) == (extra == "cli")
    assert "Traceback" not in run.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", ["bound 10 3", "bound 10 3 --format table", "--help"])
def test_a_full_disk_gets_one_line(arguments):
    with open("/dev/full", "wb") as full:
        run = subprocess.run(
            [*CONFEST, *arguments.split()],
            stdout=full,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": ""},
        )
    assert (run.returncode, run.stderr) == (1, b"Error: [Errno 28] No space left on device\n")


@posix_only
def test_standard_error_may_be_closed():
    command = [*CONFEST, "rank", "-", "--trials", "n", "--successes", "x", "--estimator", "mle"]
    run = subprocess.run(
        ["sh", "-c", '"$@" 2>&-', "sh", *command], input=b"n,x\n2,1\n", capture_output=True
    )
    assert (run.returncode, run.stdout) == (0, b"n,x,score\n2,1,0.5\n")


@posix_only
def test_dev_stdout_adds_to_a_redirected_file(tmp_path):
    log = tmp_path / "log"
    log.write_text("before\n")
    with log.open("a") as file:
        command = [*CONFEST, "bound", "10", "3", "-o", "/dev/stdout", "--format", "json"]
        subprocess.run(command, stdout=file, check=True)
    assert log.read_text().startswith('before\n[\n{"n": 10, "x": 3,')


@posix_only
def test_sigterm_leaves_the_old_file_and_no_other(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("old")
    with subprocess.Popen(
        [*CONFEST, "table", "--max-n", "1000000", "--force", "-o", path]
    ) as process:
        while process.poll() is None and os.listdir(tmp_path) == ["t.csv"]:
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
