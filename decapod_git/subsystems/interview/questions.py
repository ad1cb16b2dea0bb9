"""The questions, in the order of asking, each with the sentence that its answer becomes."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

AnswerType = Literal["text", "choice", "multi_choice", "boolean", "number"]


class Question(NamedTuple):
    """A question, and how its answer is written.

    - `says` has {} for the answer. Without that, the answer's lines follow it as a list. If it is
      empty, the answer stands alone.
    - `instead` has the sentence for an answer that would not read well in `says`.
    - `unless` gives, for earlier questions, the answers that rule this one out.
    - With a `decision`, the answer becomes a node of that title, and an ADR.
    """

    id: str
    text: str
    why: str
    lands_in: str
    says: str = ""
    answer_type: AnswerType = "text"
    options: tuple[str, ...] = ()
    blocking: bool = False
    decision: str = ""
    instead: Mapping[object, str] = {}
    unless: Mapping[str, tuple[object, ...]] = {}
    most: float = 1e12

    @property
    def rejected_id(self) -> str:
        """What the person turned down is stored as the answer to a question of this id.

        Release 0.1 can replay that, and would not keep a new field of an answer.
        """
        return f"{self.id}_rejected"


_SERVED = ("web service", "web application")
_INSTALLED = ("command-line tool", "library", "desktop or mobile app")
_IF_SERVED = {"kind": (*_INSTALLED, "data pipeline")}
_IF_HOSTED = {"kind": _INSTALLED}
_IF_INSTALLED = {"kind": (*_SERVED, "data pipeline")}
_IF_STORED = {"stores_data": (False,)}
NONE = "none"

_ASKED = (
    Question(
        "name",
        "What is the project called?",
        "Every document is headed with it.",
        "spec.md#Purpose",
        blocking=True,
    ),
    Question(
        "purpose",
        "What is it for? Say in a sentence or two what problem it solves.",
        "It settles every later argument about what belongs in the product.",
        "spec.md#Purpose",
        blocking=True,
    ),
    Question(
        "users",
        "Who will use it, and in what situation?",
        "Their skills and habits decide the interface and what an error must say.",
        "spec.md#Users",
        blocking=True,
    ),
    Question(
        "kind",
        "What kind of software is it?",
        "It decides how the software is delivered, run and tested.",
        "architecture.md#Overview",
        "It is {a}.",
        "choice",
        (*_INSTALLED[:2], *_SERVED, "data pipeline", _INSTALLED[2]),
        blocking=True,
        decision="Build it as {a}",
    ),
    Question(
        "requirements",
        "What must the first version do? Give one thing a line.",
        "These become the work; what is not listed will not be built.",
        "spec.md#Requirements",
        "The first version must do the following.",
        blocking=True,
    ),
    Question(
        "acceptance",
        "How will you know that it works? Give one observable outcome a line. "
        "End a line with `=> COMMAND` if a command can check it.",
        "Each line can become a task, and its command the gate that proves it.",
        "spec.md#Acceptance criteria",
        "It is accepted when all of these hold.",
        blocking=True,
    ),
    Question(
        "language",
        "Which language will it be written in?",
        "It fixes the toolchain and the libraries within reach, and is costly to change.",
        "architecture.md#Overview",
        "It is written in {}.",
        blocking=True,
        decision="Write it in {}",
    ),
    Question(
        "stores_data",
        "Does it keep data of its own from one run or request to the next?",
        "Stored data brings a format to keep readable, migrations and backups.",
        "architecture.md#Data",
        answer_type="boolean",
        blocking=True,
        instead={True: "It keeps data of its own.", False: "It keeps no data of its own."},
    ),
    Question(
        "datastore",
        "Which database or other store keeps that data?",
        "The store limits queries, concurrency and scale, and moving data out of it is slow.",
        "architecture.md#Data",
        "That data lives in {}.",
        "choice",
        ("SQLite", "PostgreSQL", "MySQL", "plain files", "a document store", "object storage"),
        blocking=True,
        decision="Keep data in {}",
        unless=_IF_STORED,
    ),
    Question(
        "sensitive_data",
        "Which kinds of sensitive data does it handle?",
        "They decide what may be logged, and which laws and audits apply.",
        "security.md#Sensitive data",
        "It handles {}.",
        "multi_choice",
        (
            "personal data",
            "payment data",
            "health data",
            "credentials",
            "confidential business data",
            NONE,
        ),
        blocking=True,
        instead={NONE: "It handles no sensitive data."},
    ),
    Question(
        "authentication",
        "How do callers show who they are?",
        "Every endpoint and every test depends on it.",
        "security.md#Access",
        "Callers authenticate with {}.",
        "choice",
        ("single sign-on", "passwords", "e-mailed links", "API keys", "client certificates", NONE),
        blocking=True,
        decision="Authenticate callers with {}",
        instead={NONE: "Callers are not authenticated."},
        unless=_IF_SERVED,
    ),
    Question(
        "non_goals",
        "What is deliberately left out? Give one thing a line.",
        "It keeps an agent from building what nobody asked for.",
        "spec.md#Out of scope",
        "These are deliberately left out.",
    ),
    Question(
        "constraints",
        "Which limits are fixed, such as a deadline, a budget, a law or a speed? Give one a line.",
        "A design that breaks one is wasted, however good it is.",
        "spec.md#Constraints",
        "The design must stay within these limits.",
    ),
    Question(
        "components",
        "What are its main parts, and what is each responsible for? Give one a line.",
        "Parts with clear borders can be built by different agents at once.",
        "architecture.md#Components",
        "Its main parts are these.",
    ),
    Question(
        "entities",
        "What things does it store? Give one a line.",
        "They are the schema, and the words that the code will use.",
        "architecture.md#Data",
        "It stores the following.",
        unless=_IF_STORED,
    ),
    Question(
        "interface",
        "How do clients talk to it?",
        "Once clients depend on it, it can hardly be changed.",
        "architecture.md#Interfaces",
        "Clients reach it through {}.",
        "choice",
        ("a JSON API over HTTP", "server-rendered pages", "GraphQL", "gRPC", "a message queue"),
        decision="Serve clients through {}",
        unless=_IF_SERVED,
    ),
    Question(
        "platforms",
        "Where must it run?",
        "Each platform is one more to test and to package for.",
        "architecture.md#Overview",
        "It must run on {}.",
        "multi_choice",
        ("Linux", "macOS", "Windows", "Android", "iOS", "web browsers"),
        unless=_IF_INSTALLED,
    ),
    Question(
        "integrations",
        "Which outside systems does it depend on? Give one a line, or `none`.",
        "Each can be slow or down, and needs a stand-in for the tests.",
        "architecture.md#Interfaces",
        "It depends on these outside systems.",
        instead={NONE: "It depends on no outside system."},
    ),
    Question(
        "authorization",
        "Who may do what? Give one rule a line.",
        "Knowing who is calling protects nothing until each action is checked against it.",
        "security.md#Access",
        "These rules decide who may do what.",
        unless={**_IF_SERVED, "authentication": (NONE,)},
    ),
    Question(
        "retention",
        "How long is sensitive data kept, and how is it deleted?",
        "Deletion has to be designed in, backups included.",
        "security.md#Sensitive data",
        "Retention: {}",
        unless={**_IF_STORED, "sensitive_data": ([NONE],)},
    ),
    Question(
        "secrets",
        "Where do its own secrets, such as keys and passwords, come from?",
        "Without a place for them they end up in the repository.",
        "security.md#Secrets",
        "It reads its secrets from {}.",
        "choice",
        (
            "environment variables",
            "a secret manager",
            "the system's keychain",
            "a file outside the repository",
            NONE,
        ),
        instead={NONE: "It has no secrets of its own."},
    ),
    Question(
        "threats",
        "What is the worst that an attacker, or a bad input, could do with it? "
        "Give one thing a line.",
        "These are the cases that the tests must show to be stopped.",
        "security.md#Threats",
        "The design has to prevent these.",
    ),
    Question(
        "deployment",
        "Where will it run?",
        "It decides how the software is packaged, configured and scaled.",
        "ops.md#Release",
        "It runs on {}.",
        "choice",
        (
            "a single server",
            "a managed container service",
            "Kubernetes",
            "serverless functions",
            "a hosting platform",
        ),
        decision="Run it on {}",
        unless=_IF_HOSTED,
    ),
    Question(
        "distribution",
        "How will people get it?",
        "It decides the packaging, and how a fix reaches those who have an old version.",
        "ops.md#Release",
        "People get it from {}.",
        "choice",
        ("a package registry", "downloadable binaries", "an app store", "the source repository"),
        decision="Distribute it through {}",
        unless=_IF_INSTALLED,
    ),
    Question(
        "checks",
        "Which command runs its tests?",
        "It is the gate that every change has to pass.",
        "ops.md#Checks",
        "Every change must pass these checks.",
    ),
    Question(
        "peak_load",
        "How many requests a second must it serve at its peak?",
        "Ten and ten thousand call for different designs.",
        "ops.md#Capacity and availability",
        "It must serve a peak of {} requests/s.",
        "number",
        unless=_IF_SERVED,
    ),
    Question(
        "availability",
        "What percentage of the time must it be up?",
        "It decides whether one machine will do, and whether someone is woken at night.",
        "ops.md#Capacity and availability",
        "It must be up {}% of the time.",
        "number",
        unless=_IF_SERVED,
        most=100,
    ),
    Question(
        "monitoring",
        "How will you learn that it is failing?",
        "Otherwise its users will be the ones to tell you.",
        "ops.md#Monitoring",
        "Failures are noticed through {}.",
        "multi_choice",
        ("logs", "metrics", "health checks", "error reports", "alerts", NONE),
        instead={NONE: "It is not monitored."},
        unless=_IF_HOSTED,
    ),
    Question(
        "data_loss_hours",
        "After a disaster, how many hours of recent data may be lost?",
        "It decides how often backups are made.",
        "ops.md#Recovery",
        "After a disaster, at most the last {} h of data may be lost.",
        "number",
        instead={0: "No data may be lost, even in a disaster."},
        unless={**_IF_HOSTED, **_IF_STORED},
    ),
    Question(
        "rollback",
        "What is done when a release turns out to be bad?",
        "It has to be known before the day that it is needed.",
        "ops.md#Recovery",
        "After a bad release: {}",
    ),
)
QUESTIONS = {question.id: question for question in _ASKED}
