"""Changing a running program's settings, from the command line and through the viewer's server."""

import signal

import pytest

from listening import ENVIRONMENT, Served
from test_server import Server

DEFAULTS = {"log_over_budget": True, "log_every": 0, "log_interval_ns": 10**9,
            "min_duration_ns": 10**4, "budgets": [], "categories": [], "warnings": []}


def test_it_lists_the_names_of_a_program_that_nobody_records(unhitch, served):
    program = served()
    assert unhitch.json("set", program.port) == DEFAULTS
    program.do("loop")
    while (listed := unhitch.json("set", program.port))["categories"] == []:
        pass
    assert listed == {**DEFAULTS, "budgets": [{"name": "tick", "budget_ns": None}],
                      "categories": [{"name": "ai", "on": True}]}


def test_budgets_and_categories_take_effect_and_are_undone(unhitch, served, trace):
    program = served(UNHITCH_OUTPUT=str(trace))
    program.do("frames", 1)
    changed = unhitch("set", program.port, "--budget", "main=2.5", "--off", "ai")
    assert "main   2.50 ms" in changed.stdout and not changed.stderr
    program.do("frames", 10)
    unhitch("set", program.port, "--budget", "main=default", "--on", "ai")
    program.do("frames", 2)
    program.end()
    budgets = [frame["budget_ns"] for frame in unhitch.json("frames", trace)["frames"]]
    assert budgets == [5 * 10**9] + [2_500_000] * 10 + [5 * 10**9] * 2
    assert unhitch.timers(trace)["think"]["count"] == 3


@pytest.mark.parametrize("arguments, entries, shows_work", [
    (["--log-every", "5", "--log-interval", "0", "--min-duration", "0"], 4, True),
    (["--log-every", "5", "--log-interval", "1h", "--min-duration", "1min"], 1, False),
    (["--log-now", "--min-duration", "0"], 1, True),
    (["--budget", "main=1ns", "--log-interval", "0", "--min-duration", "1min"], 20, False),
    (["--budget", "main=1ns", "--log-over-budget", "off"], 0, False),
])
def test_logging_takes_effect(unhitch, served, tmp_path, arguments, entries, shows_work):
    program = served(UNHITCH_LOG="log.json")
    program.do("frames", 5)
    unhitch("set", program.port, *arguments)
    program.do("frames", 20)
    program.end()
    log = (tmp_path / "log.json").read_text()
    assert (log.count('"name":"main"'), '"name":"work"' in log) == (entries, shows_work)


def test_names_stay_text_and_new_ones_are_warned_of(unhitch, served):
    program = served()
    name = "a=b\x1b[0m" + "é" * 300
    done = unhitch("set", program.port, "--budget", f"{name}=1", "--off", "ia")
    assert "no category named 'ia'" in done.stderr and "\x1b" not in done.stdout + done.stderr
    assert unhitch.json("set", program.port)["budgets"] == [{"name": name[:35], "budget_ns": 10**6}]


def test_a_program_without_room_says_so(unhitch, served):
    program = served()
    assert len(unhitch.json("set", program.port,
                            *(f"--off={number:063}" for number in range(506)))["categories"]) == 506
    assert "no room" in unhitch("set", program.port, "--off", "one more", status=2).stderr
    unhitch("set", program.port, "--log-every", "2")


@pytest.mark.parametrize("option", ["--budget=main", "--budget=main=-1", "--log-every=x", "--on=",
                                    "--log-over-budget=2", "--min-duration=100h"])
def test_a_bad_value_changes_nothing(unhitch, served, option):
    program = served()
    said = unhitch("set", program.port, "--off", "ai", option, status=2).stderr
    assert f"{option.split('=')[0]} needs" in said
    assert unhitch.json("set", program.port) == DEFAULTS


@pytest.mark.parametrize("attaches", [False, True])
def test_the_viewer_changes_settings(unhitch, program, served, start, trace, attaches):
    command = [unhitch.path, "view", "--no-open", "-o", trace]
    if attaches:
        subject = served(UNHITCH_TOKEN="sesame")
        server = Server(start(*command, "--attach", subject.port,
                              env={**ENVIRONMENT, "UNHITCH_TOKEN": "sesame"}))
        subject.do("peers", 1)
    else:
        server = Server(start(*command, "--", program("served.c"), env=ENVIRONMENT))
        subject = Served(server.process)
    subject.do("frames", 3)
    server.await_frames(3)
    assert server.event()["tunable"]

    change = "api/settings?off=ai&budget=main%3D7"
    server.get(change, 405)
    server.get("/" + change, 403, method="POST")
    server.get(change, 403, method="POST", Origin="http://elsewhere.invalid")
    server.get(change, 403, method="POST", Host="elsewhere.invalid")
    assert "log-every" in server.json(change + "&log-evry=1", 400, method="POST")["error"]
    assert "needs" in server.json(change + "&log-every", 400, method="POST")["error"]
    assert server.json("api/settings")["categories"] == [{"name": "ai", "on": True}]
    assert server.json(change, method="POST") == server.json("api/settings") == {
        **DEFAULTS, "budgets": [{"name": "main", "budget_ns": 7 * 10**6}],
        "categories": [{"name": "ai", "on": False}]}

    subject.do("frames", 4)
    server.await_frames(7)
    assert server.json("api/frames")["summary"]["budget_ns"] == 7 * 10**6
    if attaches:
        subject.process.send_signal(signal.SIGKILL)
    else:
        subject.tell("leave")
    last = server.event(lambda event: not event["live"])
    assert not last["tunable"] and ("connection" if attaches else "status 0") in last["ended"]
    server.get(change, 409, method="POST")
    server.stop()
    assert unhitch.timers(trace)["think"]["count"] == 3
