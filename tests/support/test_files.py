"""Every writer treats its destination in the same way."""

import os
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

from confest._support.files import draft_of
from confest.cli._app import app
from confest.ngram import NgramModel
from confest.rules import pairs

posix_only = pytest.mark.skipif(os.name != "posix", reason="POSIX permissions, pipes and signals")
NOBODY = 65534


def command(line):
    def write(path):
        run = CliRunner().invoke(
            app, [*line.split(), str(path)], input="n,x\n2,1\n", catch_exceptions=False
        )
        if run.exit_code:
            raise PermissionError(run.stderr)

    return write


WRITERS = {
    "rules.csv": lambda path: pairs([["tea", "jam"]]).to_csv(path),
    "rules.parquet": lambda path: pairs([["tea", "jam"]]).to_parquet(path),
    "model.ngram": lambda path: NgramModel().fit([["a", "b"]]).save(path),
    "bound.csv": command("bound 10 3 -o"),
    "bound.parquet": command("bound 10 3 -o"),
    "ranking.png": command("rank - --trials n --successes x --plot"),
}


@pytest.fixture(params=WRITERS)
def written(request):
    """A file and its writer, in a folder that any user can reach, as pytest's own are not."""
    with tempfile.TemporaryDirectory() as folder:
        path, write = Path(folder, request.param), WRITERS[request.param]
        write(path)
        yield path, write


@contextmanager
def without_privileges():
    """Permissions don't bind root."""
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)


@posix_only
@pytest.mark.parametrize(
    ("file_mode", "folder_mode", "cause"),
    [(0o444, 0o777, "read-only|not writable"), (0o666, 0o555, "folder can't be written")],
)
def test_a_protected_destination_is_named_and_kept(written, file_mode, folder_mode, cause):
    path, write = written
    write(path)  # imports what replacing a file needs, while Python's own files can still be read
    os.utime(path, (0, 0))
    path.chmod(file_mode)
    path.parent.chmod(folder_mode)
    with without_privileges(), pytest.raises(PermissionError, match=cause) as caught:
        write(path)
    assert str(path) in str(caught.value)
    assert ".confest" not in str(caught.value)
    assert [file.stat().st_mtime for file in path.parent.iterdir()] == [0]


@posix_only
def test_a_named_pipe_is_written_to(written):
    path, write = written
    expected = path.read_bytes()
    path.unlink()
    os.mkfifo(path)
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as reader:
        try:
            write(path)
            assert path.is_fifo()
            assert reader.communicate(timeout=60)[0] == expected
        finally:
            reader.kill()


@posix_only
def test_an_open_descriptor_is_written_where_it_stands(written):
    path, write = written
    expected = path.read_bytes()
    with tempfile.TemporaryFile(buffering=0) as file:
        path.unlink()
        path.symlink_to(f"/dev/fd/{file.fileno()}")
        file.write(b"before")
        write(path)
        file.write(b"after")
        file.seek(0)
        assert file.read() == b"before" + expected + b"after"


def test_a_new_file_gets_the_access_of_any_other(tmp_path):
    (tmp_path / "plain").touch()
    with draft_of(tmp_path / "new") as file:
        assert Path(file.name).parent == tmp_path.resolve()  # whose ACL it inherits on Windows
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "plain").stat().st_mode


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_a_draft_is_never_more_open_than_the_file(tmp_path, mode):
    path = tmp_path / ("long" * 63)
    path.touch()
    path.chmod(mode)
    with draft_of(path) as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 & ~mode == 0
    assert path.stat().st_mode & 0o777 == mode


@posix_only
def test_a_loop_of_links_is_named(tmp_path):
    path = tmp_path / "loop"
    path.symlink_to(path)
    with pytest.raises(OSError, match=r"symbolic links.*loop"), draft_of(path):
        pass


@posix_only
@pytest.mark.parametrize(
    ("name", "handler", "status", "content"),
    [
        ("SIGTERM", "signal.SIG_DFL", -15, "old"),
        ("SIGHUP", "signal.SIG_DFL", -1, "old"),
        ("SIGTERM", "lambda *_: sys.exit(7)", 7, "old"),
        ("SIGTERM", "lambda *_: None", 0, "new"),
        ("SIGHUP", "signal.SIG_IGN", 0, "new"),
    ],
)
def test_a_signal_leaves_no_draft_and_has_its_usual_effect(
    tmp_path, name, handler, status, content
):
    script = f"""if True:
        import signal, sys
        from confest._support.files import draft_of
        from confest.cli._commands.termination import unwinding_on_termination
        signal.signal(signal.{name}, {handler})
        with unwinding_on_termination(), draft_of(sys.argv[1]) as file:
            file.write(b"new")
            signal.raise_signal(signal.{name})
    """
    (tmp_path / "file").write_text("old")
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "file"]).returncode == status
    assert [file.read_text() for file in tmp_path.iterdir()] == [content]


def test_any_thread_may_write_and_none_sets_a_handler(tmp_path, monkeypatch):
    monkeypatch.delattr(signal, "signal")
    write = WRITERS["rules.csv"]
    write(tmp_path / "main")
    with ThreadPoolExecutor() as pool:
        pool.submit(write, tmp_path / "other").result()
    assert (tmp_path / "main").read_bytes() == (tmp_path / "other").read_bytes()
