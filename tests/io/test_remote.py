"""Files behind web and xrootd servers, which these tests start for this machine alone."""

import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from ntuples import write_tree

from rootcv import RootCVError, Sample, load
from rootcv.io import http

VALUES = np.arange(500.0)


class Handler(BaseHTTPRequestHandler):
    """Serves one file under any name, and `pages` of links. `answer` may give a status."""

    def do_GET(self):
        server, whole = self.server, self.server.content
        server.asked.append(self.path)
        if self.path.endswith("/"):
            links = server.pages.get(self.path)
            self.send_response(200 if links else 403)
            self.end_headers()
            self.wfile.write("".join(f'<a href="{link}">' for link in links or ()).encode())
            return
        status = server.answer(self) or 206
        start, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        body = {200: whole, 206: whole[start : last + 1], "broken": b"r"}.get(status, b"")
        self.send_response(206 if status == "broken" else status)
        if status == 302:
            self.send_header("Location", "/f.root?sig=a%2Fb%3D")
        if server.tells_length:
            self.send_header("Content-Length", str(len(body) + (status == "broken")))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *message):
        pass


@pytest.fixture
def web(tmp_path, monkeypatch):
    monkeypatch.setattr(http, "FIRST_WAIT", 0)
    local = write_tree(tmp_path / "local.root", x=[1.0])
    path = write_tree(write_tree(tmp_path / "f.root", "other", x=[0.0]), "events", x=VALUES)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.content, server.asked = path.read_bytes(), []
        server.answer, server.tells_length = lambda request: None, True

        def read(name, tree="events"):
            sample = Sample(f"http://127.0.0.1:{server.server_port}/{name}", tree)
            np.testing.assert_array_equal(load(local, sample, "x").X[1:, 0], VALUES)

        server.read = read
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_urls_are_sent_as_given(web):
    signed = "a%2Fb/f.root?sig=x%2Fy%2B%3D&until=10:ab"
    web.read(signed)
    assert set(web.asked) == {f"/{signed}"}
    web.answer = lambda request: 302 if "moved" in request.path else None
    web.read("moved here.root")
    assert set(web.asked) == {f"/{signed}", "/moved%20here.root", "/f.root?sig=a%2Fb%3D"}


def test_a_tree_may_follow_the_query(web):
    for name in ("f.root?download=1", "f.root/content", "f.root?key=a:b"):
        web.answer = lambda request, name=name: None if request.path == f"/{name}" else 403
        web.read(f"{name}:events", None)
        web.read(f"{name}:ev*", None)


@pytest.mark.parametrize("status", [503, 429, "broken"])
def test_a_request_that_fails_once_is_repeated(web, status):
    web.answer = lambda request: status if len(web.asked) % 2 else None
    web.read("f.root")


@pytest.mark.parametrize(
    ("status", "message", "requests"),
    [(503, "503", http.ATTEMPTS), (403, "403", 1), (200, "does not take range requests", 1)],
)
def test_servers_that_will_not_serve(web, status, message, requests):
    web.answer = lambda request: status
    with pytest.raises(RootCVError, match=message):
        web.read("f.root")
    assert len(web.asked) == requests


def test_the_size_need_not_be_told(web):
    web.tells_length = False
    web.read("f.root")
    web.content = web.content[:-1]
    with pytest.raises(RootCVError, match="truncated"):
        web.read("f.root")


def test_a_parquet_file_is_pointed_to_from_arrays(web, tmp_path):
    web.content = b"PAR1" + bytes(500)
    with pytest.raises(RootCVError, match=r"Parquet.*from_arrays"):
        web.read("f.parquet")
    (tmp_path / "f.parquet").write_bytes(web.content[:20])
    with pytest.raises(RootCVError, match=r"Parquet.*from_arrays"):
        load(tmp_path / "f.parquet", tmp_path / "f.root", "x")


@pytest.fixture
def xrootd():
    """A directory, and the URL at which a real server offers it to this machine alone.

    xrootd cannot be told which interface to listen on, so `xrd.allow` turns other hosts away.
    """
    pytest.importorskip("fsspec_xrootd")
    places = os.pathsep.join([f"{os.environ.get('ROOTCV_ROOT_PREFIX')}/bin", os.environ["PATH"]])
    if not (program := shutil.which("xrootd", path=places)):
        pytest.skip("needs the xrootd server on PATH or in ROOTCV_ROOT_PREFIX")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # Not in tmp_path: the server will not run as root, and no other user may enter there.
    with tempfile.TemporaryDirectory() as name:
        folder, config = Path(name) / "data", Path(name) / "xrootd.cfg"
        folder.mkdir()
        config.write_text(
            f"all.export {folder} r/o\nall.adminpath {name}\nxrd.allow host localhost\n"
        )
        user = ["-R", "nobody"] if os.geteuid() == 0 else []
        if user:
            shutil.chown(name, "nobody")
        command = [program, "-p", str(port), "-I", "v4", "-c", config, *user]
        with (
            (Path(name) / "log").open("w") as log,
            subprocess.Popen(command, cwd=name, stdout=log, stderr=log) as server,
        ):
            try:
                for _ in range(600):
                    said = Path(log.name).read_text()
                    if "initialization completed" in said.rpartition("------ xrootd ")[2]:
                        break
                    assert server.poll() is None, said
                    time.sleep(0.05)
                yield folder, f"root://127.0.0.1:{port}/{folder}"
            finally:
                server.kill()


def test_xrootd_shows_the_files_as_they_are_now(xrootd):
    folder, url = xrootd

    def background():
        data = load(f"{url}/signal.root:t", f"{url}/job*.root:t", "x")
        return data.X[data.y == 0, 0].tolist()

    write_tree(folder / "signal.root", x=[0.0])
    write_tree(folder / "job1.root", x=[1.0])
    assert background() == [1]
    write_tree(folder / "job2.root", x=[2.0])
    assert background() == [1, 2]
    (folder / "job1.root").unlink()
    write_tree(folder / "job1.root", x=[3.0, 4.0])
    assert background() == [3, 4, 2]


def test_xrootd_globs_lose_no_directory(xrootd):
    folder, url = xrootd
    for x, name in enumerate(["a/f.root", "b/f.root", "b/deep/f.root", "signal.root"]):
        (folder / name).parent.mkdir(exist_ok=True)
        write_tree(folder / name, x=[x])

    def found(pattern):
        return load(f"{url}/signal.root", f"{url}/{pattern}", "x").X[1:, 0].tolist()

    assert found("*/f.root") == [0, 1]
    assert found("**/f*") == [0, 2, 1]
    assert found("**/deep/*") == found("b/*/**") == [2]
    (folder / "b").chmod(0)
    try:
        with pytest.raises(RootCVError, match=r"Cannot read the directory root://.*/b: "):
            found("*/f.root")
        assert found("a*/f.root") == [0]
    finally:
        (folder / "b").chmod(0o755)


def test_globs_on_a_web_server_and_on_disk_lose_no_directory(web, tmp_path, monkeypatch):
    web.pages = {"/": ["a/", "b/", "../"], "/a/": ["f.root", "f.txt", "/other.root"]}
    web.read("a*/*.root")
    with pytest.raises(RootCVError, match=r"Cannot read the directory http://.*/b: "):
        web.read("*/*.root")
    (tmp_path / "locked").mkdir()
    monkeypatch.setattr(os, "access", lambda path, mode: "locked" not in path)  # root may read all
    with pytest.raises(RootCVError, match=r"Cannot read the directory .*locked"):
        load(tmp_path / "local.root", f"{tmp_path}/**/f.root:events", "x")
