"""What follows from a choice: what it costs in any project, and what the other answers add."""

from collections.abc import Iterator, Mapping

from decapod_git.subsystems.interview import values
from decapod_git.subsystems.interview.drafts import as_text
from decapod_git.subsystems.interview.questions import NONE
from decapod_git.subsystems.interview.stream import Value

_Answers = Mapping[str, Value]

_CONFLICT = "**Conflict:** "
_MINUTES_IN_30_DAYS = 30 * 24 * 60
_ON_LOCAL_DISK = ("SQLite", "plain files")
_DATABASE_SERVERS = ("PostgreSQL", "MySQL", "a document store")
_WITH_PASSING_DISKS = (
    "a managed container service",
    "Kubernetes",
    "serverless functions",
    "a hosting platform",
)
_RUNTIMES = {
    "python": "a Python interpreter",
    "ruby": "a Ruby interpreter",
    "javascript": "a JavaScript runtime",
    "typescript": "a JavaScript runtime",
    "java": "a Java runtime",
}
# The languages whose new functions can be emptied when a change is graded.
_PARSED = ("python", "javascript", "typescript", "go", "rust")
_NEEDS_A_SERVER = (
    "A database server has to run wherever the code does. A gate that needs one must start it "
    "itself, since nothing that `setup` starts is left running."
)
_COSTS = {
    "kind": {
        "command-line tool": "Scripts will depend on its flags, its output and its exit statuses.",
        "library": "Its public names, and the versions that it requires, bind those who import it.",
        "web service": "Its clients are not upgraded with it, so a release must serve the old "
        "ones.",
        "web application": "A page that was loaded before a release still calls the server after "
        "it.",
        "data pipeline": "A run can stop halfway, so each step must be safe to run again.",
        "desktop or mobile app": "Old versions stay in use until their owners upgrade them.",
    },
    "datastore": {
        "SQLite": "There is no server to run. Only one connection can write at a time.",
        "PostgreSQL": _NEEDS_A_SERVER,
        "MySQL": _NEEDS_A_SERVER,
        "plain files": "Locking, and surviving a crash in the middle of a write, are up to the "
        "code.",
        "a document store": "The code must go on reading documents of every shape that it once "
        "wrote.",
        "object storage": "Objects are found by their keys, and no transaction spans two of them.",
    },
    "authentication": {
        "single sign-on": "Nobody can sign in while the identity provider is down.",
        "passwords": "It needs slow password hashes, a limit on guesses, and a way to reset one.",
        "e-mailed links": "Whoever can read a user's mail can sign in, and nobody can while mail "
        "is "
        "delayed.",
        "API keys": "Whoever has a key is its owner, so keys need a way to be issued and revoked.",
        "client certificates": "Someone must issue the certificates, and renew each before it "
        "expires.",
        NONE: "Whoever can reach it can do all that it offers.",
    },
    "interface": {
        "a JSON API over HTTP": "Removing or renaming a path or a field breaks the clients that "
        "use it.",
        "server-rendered pages": "Forms need protection from cross-site requests, and other "
        "programs "
        "get no API.",
        "GraphQL": "Clients compose their own queries, so the server must limit what one may cost.",
        "gRPC": "Clients need the `.proto` files, in which a field's number can never be used "
        "again.",
        "a message queue": "A client gets no direct reply, and a message that is retried may "
        "arrive "
        "twice.",
    },
    "deployment": {
        "a single server": "It is down whenever that machine is.",
        "a managed container service": "Each release is a container image, which has to be built.",
        "Kubernetes": "Each release is a container image, and a cluster has to be kept up to date.",
        "serverless functions": "Each call has a time limit, and cannot count on memory from the "
        "last.",
        "a hosting platform": "The platform decides which runtimes there are, and when it "
        "restarts.",
    },
    "distribution": {
        "a package registry": "A published version is not replaced, so each fix is a new version.",
        "downloadable binaries": "A fix reaches only those who download it again.",
        "an app store": "Each release, even an urgent fix, may have to wait for the store's "
        "review.",
        "the source repository": "Its users need the tools that build it.",
    },
}


def _listed(answers: _Answers, key: str) -> list[str]:
    """What was chosen for a question that takes several choices, without `none`."""
    chosen = answers.get(key)
    if not isinstance(chosen, list):
        return []
    return [as_text(one) for one in chosen if one != NONE]


def _runtime(answers: _Answers) -> str | None:
    named = values.languages_in(answers["language"])
    return next((runtime for name, runtime in _RUNTIMES.items() if name in named), None)


def _disk_that_does_not_last(answers: _Answers) -> Iterator[str]:
    store = answers.get("datastore")
    host = answers.get("deployment")
    if store in _ON_LOCAL_DISK and host in _WITH_PASSING_DISKS:
        yield (
            f"{_CONFLICT}data in {store} is on the local disk. On {host} that is lost with the "
            "instance and is not shared with others, unless a lasting volume is attached."
        )


def _of_language(answers: _Answers) -> Iterator[str]:
    if answers["kind"] == "command-line tool" and (runtime := _runtime(answers)):
        yield f"Its users need {runtime}, unless that is packed with it."
    if values.languages_in(answers["language"]).isdisjoint(_PARSED):
        yield (
            "The tool cannot parse this language, so its evidence is weaker: a new test shows a "
            "feature even if, without the feature, it only fails to build."
        )


def _of_datastore(answers: _Answers) -> Iterator[str]:
    yield from _disk_that_does_not_last(answers)
    store = answers["datastore"]
    if store in _DATABASE_SERVERS and answers["kind"] in ("command-line tool", "library"):
        yield f"Whoever uses this {answers['kind']} must have a database server to connect to."
    hours = answers.get("data_loss_hours")
    if hours == 0:
        yield "No data may be lost, so a write must reach a second place before it is confirmed."
    elif hours:
        yield f"A copy of the data must reach a second place at least every {hours} h."
    if sensitive := _listed(answers, "sensitive_data"):
        yield f"Any {values.in_words(sensitive)} that it keeps will be in every backup too."


def _of_authentication(answers: _Answers) -> Iterator[str]:
    way = answers["authentication"]
    sensitive = _listed(answers, "sensitive_data")
    if way == NONE and sensitive:
        yield f"{_CONFLICT}it handles {values.in_words(sensitive)}, and checks no caller."
    if way == "passwords" and "credentials" not in sensitive:
        yield f"{_CONFLICT}passwords are credentials, which are not among its sensitive data."
    if way in ("passwords", "API keys") and answers["stores_data"] is False:
        yield f"It keeps no data, so the {way} have to be kept somewhere else."
    needed = {"single sign-on": "an identity provider", "e-mailed links": "a mail server"}
    if way in needed and values.is_nothing(answers.get("integrations", "")):
        yield f"{_CONFLICT}it needs {needed[str(way)]}, yet depends on no outside system."


def _of_interface(answers: _Answers) -> Iterator[str]:
    interface = answers["interface"]
    if interface == "gRPC" and answers["kind"] == "web application":
        yield f"{_CONFLICT}a browser cannot call gRPC itself, and needs gRPC-Web or a gateway."
    if interface == "server-rendered pages" and answers.get("authentication") == "API keys":
        yield f"{_CONFLICT}a browser that follows a link sends no API key."


def _of_deployment(answers: _Answers) -> Iterator[str]:
    yield from _disk_that_does_not_last(answers)
    host = answers["deployment"]
    percent = answers.get("availability")
    if isinstance(percent, int | float):
        minutes = round(_MINUTES_IN_30_DAYS * (100 - percent) / 100, 1)
        allowed = f"Being up {percent}% of the time allows {minutes:,g} min of downtime in 30 days"
        if host == "a single server":
            allowed += ", and every reboot of the server counts"
        yield f"{allowed}."
    if host == "serverless functions" and answers.get("datastore") in ("PostgreSQL", "MySQL"):
        yield (
            f"Each instance opens its own connection to {answers['datastore']}, so a burst of "
            "calls can use them all up unless they go through a pool."
        )


def _of_distribution(answers: _Answers) -> Iterator[str]:
    way = answers["distribution"]
    platforms = _listed(answers, "platforms")
    native = [platform for platform in platforms if platform != "web browsers"]
    if way == "downloadable binaries" and len(native) > 1:
        yield f"Each release needs a build for each of {values.in_words(native)}."
    if way == "downloadable binaries" and (runtime := _runtime(answers)):
        yield f"Each binary has to carry {runtime}."
    if answers["stores_data"]:
        yield "Its users choose when to upgrade, so it must read the data of any earlier release."


_WITH_OTHER_ANSWERS = {
    "language": _of_language,
    "datastore": _of_datastore,
    "authentication": _of_authentication,
    "interface": _of_interface,
    "deployment": _of_deployment,
    "distribution": _of_distribution,
}


def cost(question_id: str, choice: str) -> str:
    """What a choice costs in any project. Empty for one that is not offered."""
    return _COSTS.get(question_id, {}).get(choice, "")


def of(question_id: str, answers: _Answers) -> list[str]:
    """The consequences of a question's answer, as sentences. `answers` has every blocking one."""
    found = []
    if usual := cost(question_id, str(answers[question_id])):
        found.append(usual)
    if question_id in _WITH_OTHER_ANSWERS:
        found += _WITH_OTHER_ANSWERS[question_id](answers)
    return found


def conflicts(question_id: str, answers: _Answers) -> list[str]:
    """Those of the consequences in which the answer is at odds with another."""
    found = of(question_id, answers)
    return [one.removeprefix(_CONFLICT) for one in found if one.startswith(_CONFLICT)]
