import pytest

from decapod_git.subsystems.proof.container import user_in_docker


@pytest.mark.parametrize(
    ("options", "user"),
    [
        ('["name=seccomp,profile=default","name=rootless"]', "0:0"),  # as Docker 20.10 answers
        ('["name=seccomp,profile=default"]', "1000:100"),
        ("null", "1000:100"),
    ],
)
def test_a_gate_runs_as_whoever_owns_the_checkout_in_there(monkeypatch, options, user):
    monkeypatch.setattr("os.getuid", lambda: 1000)
    monkeypatch.setattr("os.getgid", lambda: 100)
    assert user_in_docker(f'{{"SecurityOptions":{options}}}'.encode()) == user
