"""`unhitch view`, as a client of its own server sees it."""

import contextlib
import http.client
import json
import os
import re
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from conftest import expect, resume, write_chrome
from memtrace_writer import Domain, File
from trace_reader import read_blocks

BATCH = 50  # frames of paced.c
PATIENCE_S = 120

# GLib's own allocator hands memory between threads in ways that the sanitizers cannot see.
ENVIRONMENT = {**os.environ, "G_SLICE": "always-malloc", "DISPLAY": "", "WAYLAND_DISPLAY": ""}


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


class Server:
    def __init__(self, process):
        self.process = process
        url = process.stdout.readline()
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/\n", url), process.stderr.read()
        self.port, self.root = urlsplit(url).port, urlsplit(url.strip()).path

    @contextlib.contextmanager
    def ask(self, path, method="GET", **headers):
        """A path is under the token unless it starts with a slash."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        with contextlib.closing(connection):
            connection.request(method, path if path[:1] == "/" else self.root + path,
                               headers=headers)
            yield connection

    def get(self, path, status=200, **options):
        with self.ask(path, **options) as connection:
            response = connection.getresponse()
            response.text = response.read().decode()
        assert response.status == status, response.text
        return response

    def json(self, path, status=200, **options):
        return json.loads(self.get(path, status, **options).text)

    def event(self, condition=lambda event: True):
        """The first that meets the condition, from now on."""
        with self.ask("api/events") as connection:
            response = connection.getresponse()
            assert response.headers["Content-Type"] == "text/event-stream"
            events = (json.loads(line[6:]) for line in response if line.startswith(b"data: "))
            return next(filter(condition, events))

    def await_frames(self, count):
        return until(lambda: (info := self.json("api/info?soft=1")).get("frames") == count and info)

    def threads(self):
        return len(os.listdir(f"/proc/{self.process.pid}/task"))

    def stop(self, number=signal.SIGINT):
        self.process.send_signal(number)
        return self.ended()

    def ended(self, status=0):
        self.process.wait(PATIENCE_S)
        said = self.process.stderr.read()
        assert self.process.returncode == status and "Sanitizer" not in said, said
        return said


@pytest.fixture
def view(unhitch, start, tmp_path):
    servers = []

    def begin(*arguments, **variables):
        servers.append(Server(start(unhitch.path, "view", *arguments, cwd=tmp_path,
                                    env={**ENVIRONMENT, **variables})))
        return servers[-1]

    yield begin
    for server in servers:
        if server.process.returncode is None:
            server.stop()


@pytest.fixture(scope="module")
def recorded(unhitch, program, tmp_path_factory):
    path = tmp_path_factory.mktemp("server") / "annotated.unhitch"
    unhitch("record", "-o", path, "--", program("annotated.c"))
    return path


@pytest.fixture
def server(view, recorded):
    return view(recorded)


QUESTIONS = [
    ("info", [("verify", None)]),
    ("frames", [("frame", "load"), ("budget", "1")]),
    ("spikes", [("index", "2")]),
    ("stats", [("thread", "worker"), ("thread", "annotated"), ("from", "1000ns"), ("top", "2")]),
    ("tree", []),
    ("callers", [("timer", "step")]),
    ("find", [("where", "state=done"), ("where", "level>1"), ("exclusive", None)]),
    ("counters", [("counter", "reading")]),
    ("messages", [("match", "w.* ?")]),
    ("timeline", [("width", "300")]),
    ("strip", [("count", "2")]),
    ("marks", [("width", "50")]),
]


def url_of(query, parameters, *more):
    return f"api/{query}?" + urlencode([(key, value or 1) for key, value in [*parameters, *more]])


def printed(unhitch, trace, query, parameters, form="json"):
    options = [f"--{key}={value}" if value else f"--{key}" for key, value in parameters]
    return unhitch(query, trace, *options, "--format", form).stdout


@pytest.mark.parametrize("form, kind", [("json", "application/json"), ("csv", "text/csv")])
def test_answers_are_those_of_the_command_line(unhitch, recorded, server, form, kind):
    for question in QUESTIONS:
        response = server.get(url_of(*question, ("format", form)))
        assert response.text == printed(unhitch, recorded, *question, form)
        assert response.headers.get_content_type() == kind


def test_a_large_answer_is_streamed(unhitch, recorded, server):
    question = ("find", [("timer", "step"), ("top", "60000")])
    response = server.get(url_of(*question))
    assert response.headers["Transfer-Encoding"] == "chunked"
    assert response.text == printed(unhitch, recorded, *question)


def test_queries_at_once_each_find_the_damage(unhitch, recorded, view, trace):
    data = bytearray(recorded.read_bytes())
    for block in [block for block in read_blocks(bytes(data)) if block.zones > 1000][2:3]:
        data[block.offset + block.size] ^= 1
    trace.write_bytes(data)
    expected = [printed(unhitch, trace, *question) for question in QUESTIONS]
    assert "there is damage" in expected[4]
    server = view(trace)
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda question: server.get(url_of(*question)).text, QUESTIONS * 3)
        assert list(answers) == expected * 3


def test_other_formats_and_odd_names(view, tmp_path):
    names = ["<b>&+%", "nul\0inside", "é\n"]
    server = view(write_chrome(tmp_path / 'a "b".json', [(name, 0, 5) for name in names]))
    assert server.event() == {"version": 1, "name": 'a "b".json', "duration_ns": 5000,
                              "live": False, "ended": None, "tunable": False}
    for name in names:
        assert server.json(url_of("callers", [("timer", name)]))["nodes"][0]["path"] == [name]


@pytest.mark.parametrize("path, status, reason", [
    ("stats?frm=1s", 400, "no parameter named 'frm'; the nearest are 'from'"),
    ("stats?from=3", 400, "a time with a unit"),
    ("stats?top", 400, "a whole number"),
    ("stats?top=1%002", 400, "a whole number"),
    ("stats?gpu=yes", 400, "1 or 0"),
    ("stats?format=text", 400, "json or csv"),
    ("stats?thread=%ff", 400, "no thread named"),
    ("find?match=(", 400, "--match"),
    ("callers?timer=stop", 400, "the nearest are 'step'"),
    ("stat?", 404, "the nearest are 'stats'"),
])
def test_a_bad_request_gets_its_reason(server, path, status, reason):
    assert reason in server.json(f"api/{path}", status)["error"]
    assert reason in server.json(f"api/{path}&soft=1")["error"]


def test_the_page_is_built_in_and_nothing_else_is_served(server, recorded):
    assert 'src="viewer.js"' in server.get("").text
    assert server.get("viewer.js").headers.get_content_type() == "text/javascript"
    assert server.get("viewer.css").headers.get_content_type() == "text/css"
    assert server.get(server.root[:-1], 303).headers["Location"] == server.root
    for path in (recorded.name, f"..{recorded}", f"{server.root}{recorded}", "viewer.js/"):
        server.get(path, 404)
    server.get("api/info", 405, method="POST")


def test_the_token_is_needed_and_new_each_time(view, recorded, server):
    other = view(recorded).root
    near_miss = server.root[:-2] + ("1/" if server.root[-2] == "0" else "0/")
    for root in ("/", other, near_miss, server.root[:-2] + "/", server.root[:-1] + "0/"):
        for path in ("", "viewer.js", "api/events", "api/info?soft=1"):
            assert server.root[1:-1] not in server.get(root + path, 403).text


@pytest.mark.parametrize("status, cases", [
    (200, [{"Host": "localhost"}, {"Host": "LocalHost:8080"}, {"Host": "[::1]:9"},
           {"Host": "127.0.0.1:9", "Origin": "http://127.0.0.1:9"}]),
    (403, [{"Host": "example.test"}, {"Host": "localhost.example.test"}, {"Host": ""},
           {"Host": "127.0.0.1:80@example.test"}, {"Host": "127.0.0.10"}, {"Origin": "null"},
           {"Origin": "http://example.test"}, {"Origin": "http://127.0.0.1:9"}]),
], ids=["own", "foreign"])
def test_host_and_origin_headers(server, status, cases):
    for headers in cases:
        server.get("api/info", status, **headers)


def test_every_reply_carries_the_policy(server):
    for path, status in [("", 200), ("api/info", 200), ("api/info?x", 400), ("/", 403)]:
        headers = server.get(path, status).headers
        policy = headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy
        assert (headers["X-Content-Type-Options"], headers["Referrer-Policy"]) == (
            "nosniff", "no-referrer")


def test_it_listens_on_loopback_and_on_the_port_given(unhitch, view, recorded, server):
    listening = [line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines()
                 if line.split()[1].endswith(f":{server.port:04X}") and line.split()[3] == "0A"]
    assert listening == [f"{socket.htonl(socket.INADDR_LOOPBACK):08X}:{server.port:04X}"]
    refusal = unhitch("view", "--port", server.port, recorded, status=2)
    assert "already in use" in refusal.stderr and not refusal.stdout
    server.get("")
    server.stop(signal.SIGTERM)
    assert view("--port", server.port, recorded).port == server.port


def test_abandoned_requests_hold_up_nothing_and_leave_nothing(server):
    idle = server.threads()
    with contextlib.ExitStack() as stack:
        for path in ("api/events", "api/find?timer=step", "api/find?timer=step&format=csv"):
            stack.enter_context(server.ask(path)).getresponse().read(100)
        assert server.json("api/timeline")["rows"]
        assert server.threads() > idle
        for question in QUESTIONS:
            with server.ask(url_of(*question)):
                pass
    until(lambda: server.threads() == idle)


def test_it_stops_with_requests_in_flight(server):
    with server.ask("api/events") as events, server.ask("api/find?timer=step") as rows:
        responses = [events.getresponse(), rows.getresponse()]
        server.stop()
        for response in responses:
            with pytest.raises((http.client.IncompleteRead, ConnectionError)):
                response.read()


@pytest.fixture
def invited(view, recorded, tmp_path):
    """A server, and the address that it has given to a pretend xdg-open."""
    opened = tmp_path / "opened"
    opener = tmp_path / "xdg-open"
    opener.write_text(f'#!/bin/sh\necho "$1" >>"{opened}"\n')
    opener.chmod(0o755)
    view("--no-open", recorded, PATH=str(tmp_path), DISPLAY=":0").stop()
    view(recorded, PATH=str(tmp_path)).stop()
    server = view(recorded, PATH=str(tmp_path), DISPLAY=":0")
    ticket, = map(urlsplit, until(lambda: opened.exists() and opened.read_text().split()))
    return server, ticket


def test_the_browser_gets_a_ticket_for_one_use_and_not_the_token(invited):
    server, ticket = invited
    assert ticket.port == server.port and ticket.path not in server.root
    assert server.get(ticket.path, 303).headers["Location"] == server.root
    server.get(ticket.path, 403)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_the_ticket_is_of_no_use_to_another_user(invited):
    server, ticket = invited
    os.seteuid(65534)
    try:
        server.get(ticket.path, 403)
    finally:
        os.seteuid(0)
    server.get(ticket.path, 303)


def run_batch(process):
    resume(process)
    return expect(process, "ran")


def test_a_program_is_followed_and_its_trace_kept(unhitch, view, program, tmp_path):
    server = view("--label", "level=3", "--", program("paced.c"), 7)
    versions = []
    for batches in (1, 2, 3):
        run_batch(server.process)
        info = server.await_frames(batches * BATCH)
        assert (info["warnings"], info["complete"]) == ([], False)
        event = server.event()
        assert (event["name"], event["live"], event["ended"]) == ("paced", True, None)
        versions.append(event["version"])
    assert versions == sorted(set(versions))

    server.process.stdin.close()
    assert server.event(lambda event: not event["live"])["ended"] == (
        "The program exited with status 7")
    for query in ("info", "frames", "stats"):
        assert server.get(f"api/{query}").text == printed(unhitch, tmp_path / "paced.unhitch",
                                                          query, [])
    assert "level" in server.get("api/info").text
    assert "wrote paced.unhitch" in server.stop()


def test_queries_run_while_the_trace_grows(view, program):
    server = view("--", program("paced.c"))
    run_batch(server.process)
    server.await_frames(BATCH)
    queries = ["info", "frames", "spikes", "stats", "timeline", "marks", "strip"]
    with ThreadPoolExecutor(4) as pool:
        for batches in range(2, 8):
            answers = pool.map(lambda query: server.json(f"api/{query}"), queries)
            run_batch(server.process)
            server.await_frames(batches * BATCH)
            assert not any("damage" in text for answer in answers for text in answer["warnings"])


def test_frames_that_the_server_remembers_are_those_of_the_file(unhitch, view, program, trace):
    server = view("-o", trace, "--", program("paced.c"))
    for batches in (1, 2, 3):
        run_batch(server.process)
        server.await_frames(batches * BATCH)
        for options in 2 * [[], [("frame", "main")], [("frame", "work")], [("frame-depth", "1")]]:
            expected = json.loads(printed(unhitch, trace, "frames", options))["frames"]
            served = server.json(f"api/frames?{urlencode(options)}")["frames"]
            assert served == expected != []


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_ctrl_c_ends_the_trace_whole(unhitch, view, program, trace, send):
    server = view("-o", trace, "--", program("paced.c"))
    run_batch(server.process)
    send(server.process.pid, signal.SIGINT)
    server.ended()
    info = unhitch.json("info", trace)
    assert (info["complete"], info["frames"]) == (True, BATCH)


def test_a_crash_is_told(view, program):
    server = view("--", program("paced.c"))
    os.kill(run_batch(server.process), signal.SIGKILL)
    assert "killed by signal 9" in server.event(lambda event: not event["live"])["ended"]
    assert server.json("api/info")["frames"] == BATCH


def test_a_program_that_never_connects(view, tmp_path):
    server = view("--", "sh", "-c", "echo first; read line; exit 5")
    assert server.process.stdout.readline() == "first\n"
    assert server.event()["live"]
    assert "no program has connected" in server.json("api/info", 503)["error"]
    resume(server.process)
    assert "no trace was written" in server.ended(status=5)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("way, killed, ended", [
    ("record", False, "The recording has ended"),
    ("output", False, "The recording has ended"),
    ("output", True, "The writer has gone without ending the trace"),
])
def test_another_writers_file_is_followed(unhitch, view, start, program, trace, way, killed, ended):
    writer = (start(unhitch.path, "record", "-o", trace, "--", program("paced.c"))
              if way == "record" else start(program("paced.c"), env={"UNHITCH_OUTPUT": str(trace)}))
    run_batch(writer)
    until(trace.exists)
    server = view(trace)
    assert server.event()["live"]
    run_batch(writer)
    assert server.await_frames(2 * BATCH)["warnings"] == []
    writer.kill() if killed else writer.stdin.close()
    assert server.event(lambda event: not event["live"])["ended"] == ended
    assert server.get("api/info").text == printed(unhitch, trace, "info", [])
    assert ("incomplete" in server.get("api/stats").text) == killed


@pytest.mark.parametrize("version", [2, 3])
def test_a_memtrace_file_is_followed(unhitch, view, tmp_path, version):
    file, path = File({}, version), tmp_path / "run.ctf"
    domains = [Domain(file, number) for number in range(version - 1)]
    for domain, time_us in (domains[0], 10), (domains[0], 30), (domains[-1], 70 - 20 * version):
        domain.allocate(time_us, [])
        domain.flush()
    data = bytes(file)
    with open(path, "wb", buffering=0) as writer:
        writer.write(data[:file.offset(2) + 2])
        server = view(path)
        assert server.event()["live"] and server.json("api/info")["duration_ns"] == 10_000
        writer.write(data[writer.tell():-1])
        until(lambda: server.json("api/info")["duration_ns"] == 30_000)
        assert server.json("api/info")["warnings"] == []
        writer.write(data[-1:])
    assert server.event(lambda event: not event["live"])["ended"] == "The recording has ended"
    for query in ("info", "counters"):
        assert server.get(f"api/{query}").text == printed(unhitch, path, query, [])


def test_a_memtrace_file_is_live_only_while_more_may_come(view, tmp_path):
    file, path = File({}), tmp_path / "run.ctf"
    path.write_bytes(bytes(file))
    assert not view(path).event()["live"]
    path.write_bytes(bytes(file) + file.packet(b"")[:40])
    os.utime(path, 2 * (time.time() + PATIENCE_S,))
    server = view(path)
    assert server.event()["live"]
    os.utime(path, (0, 0))
    server.event(lambda event: not event["live"])
    assert "cut off" in server.get("api/info").text


def test_a_cut_file_without_a_writer_is_not_live(unhitch, view, recorded, trace):
    trace.write_bytes(recorded.read_bytes()[:-100])
    server = view(trace)
    assert (server.event()["live"], server.event()["ended"]) == (False, None)
    assert server.get("api/info").text == printed(unhitch, trace, "info", [])


@pytest.mark.parametrize("arguments, complaint", [
    ([], "needs one trace, or a program"),
    (["./game", "level"], "unhitch view -- ./game"),
    (["absent"], "absent: No such file"),
    (["/bin/sh"], "unhitch view -- /bin/sh"),
    (["--port", "70000", "taken"], "--port needs"),
    (["-o", "out", "taken"], "are for a program"),
    (["-o", "taken", "--", "true"], "--force replaces it"),
    (["-o", "/dev/null", "--", "true"], "which is no file"),
])
def test_bad_usage_prints_no_url(unhitch, tmp_path, arguments, complaint):
    (tmp_path / "taken").touch()
    done = unhitch("view", *arguments, status=2, cwd=tmp_path)
    assert complaint in done.stderr and not done.stdout
