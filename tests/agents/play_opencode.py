"""OpenCode's reminder, which needs a session that outlives its turn."""

import shlex
import sys

from agents.clients import only
from agents.clients.opencode import OpenCode
from agents.doors import Shell
from agents.play_task import start

REMINDER = "which is not proven"
BRIEFING = "Gates: tests."
_SERVE = """\
{program} serve --port 4096 | (
    read -r line
    until echo "$line" | grep -q listening; do read -r line || exit 1; done
    {program} run --attach http://127.0.0.1:4096 {prompt} </dev/null
    while [ ! -e "$HOME/again" ]; do sleep 0.1; done
    {program} run --attach http://127.0.0.1:4096 --continue "Go on." </dev/null
    cat
)
"""
_INTERRUPT = """\
import json, time
from urllib.request import urlopen

sessions = "http://127.0.0.1:4096/session"
urlopen(f"{sessions}/{json.load(urlopen(sessions))[0]['id']}/abort", data=b"")
time.sleep(60)
"""


class Served(OpenCode):
    """A server, as its terminal interface has. `~/again` sends it a second prompt."""

    @classmethod
    def name(cls):
        return OpenCode.name()

    @classmethod
    def executable(cls):
        return "/bin/sh"

    def command(self, prompt):
        program = shlex.quote(str(OpenCode.executable()))
        return ["-c", _SERVE.format(program=program, prompt=shlex.quote(prompt))]


pytestmark = only(OpenCode)


def test_a_session_that_stays_open_is_reminded_once_a_turn(client):
    client = Served(client.project, client.home)
    with client.running("Fix mean([])."):
        start(client, Shell(client))
        assert client.try_to_stop("That will do.").count(REMINDER) == 1
        (client.home / "again").touch()
        heard = client.try_to_stop("It really will.")
        assert "Go on." in heard
        assert heard.count(REMINDER) == 1
        assert heard.count(BRIEFING) == 1


def test_an_interrupted_session_is_not_sent_back_to_work(client):
    client = Served(client.project, client.home)
    with client.running("Fix mean([])."):
        start(client, Shell(client))
        (client.home / "again").touch()
        client.shell(shlex.join([sys.executable, "-c", _INTERRUPT]), client.project.path)
        assert "Go on." in client.heard
        assert REMINDER not in client.heard


def test_run_exits_without_a_reminder(client):
    with client.running("Fix mean([])."):
        start(client, Shell(client))
        assert client.stop("That will do.") == 0
