"""The graph, its sources and its two stores."""

import json
import random

import pytest

from decapod_git import globs

from support import Place, Project
from support.forging import events_of, rewrite_stream


def shown(place, node):
    return place.ok("federation", "show", node)["node"]


def ids(result):
    return [node["id"] for node in result["nodes"]]


def link(source, kind, target):
    return "federation", "link", "--source", source, "--target", target, "--type", kind


def test_a_node_is_readable_with_stock_git(any_kind):
    flags = [
        "--body",
        "Why",
        "--priority",
        "Critical",
        "--scope",
        "src/**,docs/**",
        "--forbid",
        "a{1,2}b",
    ]
    node = any_kind.ok(
        "data",
        "federation",
        "add",
        "--type",
        "DECISION",
        "--title",
        "T",
        "--sources",
        "commit:HEAD",
        *flags,
    )["node"]
    stored = json.loads(
        any_kind.git("show", f"refs/decapod/federation:nodes/{node['id'][2:4]}/{node['id']}.json")
    )
    assert stored.items() <= node.items()
    expected = {
        "node_type": "decision",
        "status": "active",
        "priority": "critical",
        "confidence": "agent_inferred",
    }
    assert (
        stored.items()
        >= (expected | {"scope": ["src/**", "docs/**"], "forbid": ["a{1,2}b"]}).items()
    )
    assert stored["sources"] == [f"commit:{any_kind.rev()}"]


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--type", "idea"], "commitment, decision"),
        (["--type", "decision"], "needs a source"),
        (["--type", "commitment"], "needs a source"),
        (["--type", "lesson", "--priority", "critical"], "needs a source"),
        (["--type", "lesson", "--forbid", "x"], "Only a decision"),
        (["--type", "lesson", "--scope", "../x"], "inside the repository"),
        (["--type", "lesson", "--scope", "src/*.{py,js}"], "without braces"),
        (
            ["--type", "decision", "--sources", "cmd:x", "--forbid", "a[ab]{999}[ab]{999}c"],
            "too large",
        ),
        (["--type", "lesson", "--sources", "README"], "file:PATH"),
        (["--type", "lesson", "--sources", "file:absent"], "not a file"),
        (["--type", "lesson", "--sources", "file:../home/.gitconfig"], "not a file"),
        (["--type", "lesson", "--sources", "file:src/app.txt#L1-L9"], "it has 1"),
        (["--type", "lesson", "--sources", "commit:nowhere"], "no commit"),
        (["--type", "lesson", "--sources", "event:0123456789ab"], "no event"),
        (["--type", "decision", "--sources", "cmd:x", "--forbid", "("], "missing )"),
        (["--type", "decision", "--sources", "cmd:x", "--forbid", r"(a)\1"], "backreference"),
        (["--type", "decision", "--sources", "cmd:x", "--forbid", "x*"], "every line"),
    ],
)
def test_a_bad_node_is_refused_with_the_cause(local, flags, says):
    assert says in local.bad("federation", "add", "--title", "T", *flags).message
    assert local.git("for-each-ref", "refs/decapod") == ""


def test_commands_and_urls_are_recorded_and_never_run(local):
    task = local.add()
    node = shown(
        local,
        local.node(
            "lesson",
            "T",
            "--sources",
            f"cmd:touch a,b; touch ran,URL:https://x.invalid/a,b, event:{task}",
        ),
    )
    event = events_of(local, "todo")[0]["id"]
    assert node["sources"] == [
        "cmd:touch a,b; touch ran",
        "url:https://x.invalid/a,b",
        f"event:{event}",
    ]
    assert not (local / "ran").exists()


@pytest.mark.parametrize(
    "flags", [["decision"], ["commitment"], ["preference", "--priority", "critical"]]
)
def test_a_fixed_node_changes_only_by_supersession(local, flags):
    old, middle, new = (
        local.node(flags[0], title, "--sources", "cmd:x", *flags[1:])
        for title in ("Old", "Middle", "New")
    )
    refused = local.refused(
        "store_boundary_violation", "federation", "edit", old, "--priority", "background"
    )
    assert "supersede" in refused.envelope["blocked_by"][0]["resolve_hint"]
    assert (
        local.text(
            "rpc",
            "--op",
            "federation.supersede",
            "--params",
            json.dumps({"old": old, "by": middle}),
        ).status
        == 0
    )
    local.ok(*link(new, "supersedes", middle))
    answer = local.ok("federation", "show", old)
    assert (answer["node"]["title"], answer["node"]["status"], answer["current"]["id"]) == (
        "Old",
        "superseded",
        new,
    )
    assert new in local.text("federation", "show", old).stdout
    assert middle in local.bad("federation", "supersede", old, "--by", new).message


def test_other_nodes_can_be_edited_until_they_are_made_critical(local):
    node = local.node("lesson", "Old")
    assert local.ok("federation", "edit", node[:6], "--title", "New", "--tags", "a,b")["node"][
        "tags"
    ] == ["a", "b"]
    assert local.bad("federation", "edit", node, "--priority", "critical").code == "source_required"
    local.ok("federation", "edit", node, "--priority", "critical", "--sources", "commit:HEAD")
    local.refused("store_boundary_violation", "federation", "edit", node, "--title", "Newer")


def test_directed_edges_never_form_a_cycle(local):
    a, b, c = (local.node("project") for _ in range(3))
    local.ok(*link(a, "depends_on", b))
    local.ok(*link(b, "invalidated_by", c))
    for kind in ("depends_on", "invalidated_by", "supersedes"):
        assert f"{c} -> {a} -> {b} -> {c}" in local.bad(*link(c, kind, a)).message
    local.bad("federation", "supersede", a, "--by", a)
    local.ok(*link(c, "relates_to", a))
    assert shown(local, a)["status"] == "active"


def test_offline_halves_of_a_cycle_and_rival_supersessions_have_one_winner(shared):
    a, b, old = shared.node("project"), shared.node("project"), shared.decide()
    shared.ok("sync")
    clone, successors = shared.clone("clone"), []
    for place, edge in ((shared, (a, "depends_on", b)), (clone, (b, "depends_on", a))):
        place.ok(*link(*edge))
        successors.append(place.decide())
        place.ok("federation", "supersede", old, "--by", successors[-1])
    shared.ok("sync")
    cycle, rival = (conflict["reason"] for conflict in clone.ok("sync")["conflicts"])
    assert "cycle" in cycle and f"already superseded by {successors[0]}" in rival
    assert (shown(clone, old)["superseded_by"], shown(clone, successors[1])["edges"]) == (
        successors[0],
        [],
    )
    clone.ok("fsck")


@pytest.mark.parametrize("seed", range(2))
def test_the_invariants_hold_after_any_offline_edits(shared, seed):
    chance, nodes = random.Random(seed), [shared.node("project") for _ in range(5)]
    shared.ok("sync")
    clones = [shared, shared.clone("clone")]
    for _ in range(25):
        kind = chance.choice(["depends_on", "invalidated_by", "supersedes"])
        chance.choice(clones).call(*link(chance.choice(nodes), kind, chance.choice(nodes)))
    for place in clones * 2:
        place.ok("sync")
    assert any("rejected" in event for event in events_of(shared, "federation"))
    assert {place.call("validate").outcomes["Graph Invariants Gate"] for place in clones} == {
        "passed"
    }


@pytest.mark.parametrize(
    "damage",
    [
        lambda node: {"sources": []},
        lambda node: {"status": "superseded"},
        lambda node: {"edges": [{"type": "relates_to", "target": "n-000000000000"}]},
        lambda node: {"edges": [{"type": "depends_on", "target": node}]},
    ],
)
def test_validate_finds_a_graph_that_was_edited_by_hand_and_doctor_mends_it(local, damage):
    workspace, node = local.work({"a": "a"}), local.decide()
    rewrite_stream(
        local,
        "federation",
        {f"nodes/{node[2:4]}/{node}.json": json.dumps(shown(local, node) | damage(node))},
    )
    refused = workspace.refused("store_boundary_violation", "validate")
    assert refused.outcomes["Graph Invariants Gate"] == "failed" and node in refused.message
    assert refused.gate == "Graph Invariants Gate"
    assert workspace.sh(refused.steps[0]["command"]).status == 0
    workspace.ok("validate")


def test_list_filters_and_search_finds(local):
    decision, lesson = (
        local.decide("--body", "Naïve datetimes", "--tags", "time"),
        local.node("lesson", "Retry the flaky upload"),
    )
    local.ok("federation", "dispute", lesson, "--reason", "Not so")
    assert ids(local.ok("federation", "list")) == [lesson, decision]
    for flags in (["--type", "decision"], ["--status", "active"], ["--tags", "time"]):
        assert ids(local.ok("federation", "list", *flags)) == [decision]
    assert ids(local.ok("federation", "search", "DATETIMES naive")) == [decision]
    assert ids(local.ok("federation", "search", '" OR "')) == []


def test_a_drawing_keeps_titles_as_text(local):
    odd, plain, apart = (
        local.node("lesson", 'a"] --> x["\\ <b>\nc'),
        local.node("lesson"),
        local.node("lesson"),
    )
    local.ok(*link(odd, "depends_on", plain))
    assert f"    depends_on {plain}" in local.text("federation", "graph").stdout
    mermaid = local.text("federation", "graph", odd, "--format", "mermaid").stdout.splitlines()
    assert mermaid == [
        "flowchart LR",
        f'    {odd}["{odd} lesson (active)#58; a#34;#93; --#62; x#91;#34;#92; #60;b#62; c"]',
        f'    {plain}["{plain} lesson (active)#58; A node"]',
        f"    {odd} -->|depends_on| {plain}",
    ]
    dot = local.text("federation", "graph", "--format", "DOT").stdout
    assert 'a\\"] --> x[\\"\\\\ <b> c"];' in dot and apart in dot and dot.endswith("}\n")
    assert local.text("federation", "graph", "--format", "json")["edges"] == [
        {"source": odd, "type": "depends_on", "target": plain}
    ]


SPEC = "# Title\n\nAll times\nare UTC.\n\nThe end.\n"


@pytest.mark.parametrize(
    ("files", "stale"),
    [
        ({"spec.md": "New\nlines\n" + SPEC + "More.\n"}, False),
        ({"spec.md": "\ufeff" + SPEC.replace("\n", "\r\n")}, False),
        ({"spec.md": None, "docs/renamed.md": SPEC}, False),
        ({"spec.md": "# Title\n", "src/app.txt": "fine\nAll times\nare UTC.\n"}, False),
        ({"spec.md": SPEC.replace("UTC", "local")}, True),
        ({"spec.md": SPEC.replace("All times\n", "All times\nmostly\n")}, True),
        ({"spec.md": None}, True),
    ],
)
def test_a_node_is_stale_when_its_cited_text_changes_but_not_when_it_moves(local, files, stale):
    local.commit({"spec.md": SPEC})
    node = Place(local / "src").node("decision", "UTC", "--sources", "file:../spec.md#L3-L4")
    assert shown(local, node)["sources"] == ["file:spec.md#L3-L4"]
    assert "UTC." not in local.git("log", "-p", "refs/decapod/federation")
    for save in (local.write, lambda _: local.commit({})):
        save(files)
        assert (
            shown(local, node)["stale"]
            == stale
            == ("stale" in local.text("federation", "list").stdout)
        )


def test_a_whole_file_is_stale_after_any_change(local):
    node = local.node("lesson", "T", "--sources", "file:src/app.txt")
    local.git("mv", "src/app.txt", "src/moved.txt")
    assert not shown(local, node)["stale"]
    local.write({"src/moved.txt": "fine\nand more\n"})
    assert shown(local, node)["stale_sources"] == ["file:src/app.txt"]


def test_a_personal_node_is_seen_everywhere_and_goes_nowhere(shared, tmp_path):
    node = shared.node(
        "decision", "I never print", "--user", "--sources", "file:src/app.txt", "--forbid", "print"
    )
    other = Project.create(tmp_path / "other", {"x": "x"})
    assert (shown(other, node)["personal"], shown(other, node)["stale"]) == (True, False)
    assert "personal" in other.text("federation", "search", "never").stdout
    assert ids(Place(tmp_path).ok("federation", "list", "--user")) == [node]
    store = Place(tmp_path / "home/.local/share/git-decapod/personal.git")
    assert (
        json.loads(store.git("show", f"refs/decapod/federation:nodes/{node[2:4]}/{node}.json"))[
            "id"
        ]
        == node
    )

    workspace = shared.start(shared.add())
    workspace.commit({"a.py": "print(1)\n"}, hooks=True)
    assert "personal decision" in workspace.ok("done").notes
    shared.refused(
        "store_boundary_violation", "federation", "supersede", shared.decide(), "--by", node
    )
    shared.bad("todo", "add", "T", "--nodes", node)
    shared.ok("sync")
    assert node not in shared.remote.git("log", "-p", "--all")
    assert node not in ids(
        shared.ok("federation", "list", XDG_DATA_HOME=str(tmp_path / "someone-else"))
    )


def test_a_handoff_leaves_a_node_that_the_next_holder_is_shown(shared):
    workspace = shared.by("ann").start(shared.add())
    workspace.ok(
        "todo", "handoff", workspace.id, "--to", "bob", "--summary", "The parser is half done"
    )
    clone = shared.clone("clone").by("bob")
    (node,) = clone.ok("federation", "list", "--type", "handoff")["nodes"]
    (handoff,) = [event for event in events_of(clone, "todo") if event["type"] == "handed_off"]
    assert node["sources"] == [f"event:{handoff['id']}"]
    fragments = clone.ok("start").envelope["context_capsule"]["fragments"]
    assert [one["excerpt"] for one in fragments if one["kind"] == "node"] == [
        "The parser is half done"
    ]


def test_a_lesson_cites_the_proof_and_a_decision_cites_the_lesson(local):
    workspace = local.work({"src/app.txt": "broken\n"})
    workspace.refused("verification_required", "done", "--lesson", "Premature")
    workspace.commit({"src/app.txt": "mended\n"})
    done, again = (workspace.ok("done", "--lesson", "Never sleep in tests") for _ in range(2))
    assert ids(local.ok("federation", "list")) == [done["lesson"]] == [again["lesson"]]
    lesson = shown(local, done["lesson"])
    assert f"event:{done['gates'][0]['attestation']}" in lesson["sources"]

    decision = local.ok("federation", "promote", lesson["id"], "--forbid", r"sleep\(")["node"]
    assert (decision["node_type"], decision["title"]) == ("decision", "Never sleep in tests")
    assert decision["sources"][0] == f"event:{lesson['event']}"
    local.work({"t.py": "sleep(1)"}).refused("decision_required", "done")


def test_start_and_agent_init_bring_the_few_nodes_that_bear_on_the_task(local):
    cited, successor = local.decide(), local.decide(title="What holds now")
    by_words = local.node("lesson", "Timezones break the scheduler")
    by_scope = local.decide("--scope", "src/cron/**")
    retired = local.node("lesson", "The scheduler is fine")
    local.ok("federation", "deprecate", retired)
    for number in range(8):
        local.node("observation", f"Unrelated {number}")
    local.add("Fix the scheduler", "--description", "It is in ./src/cron/.", "--nodes", cited)
    local.ok("federation", "supersede", cited, "--by", successor)
    for args in (["agent", "init"], ["start"]):
        fragments = local.ok(*args).envelope["context_capsule"]["fragments"]
        assert [one["ref"] for one in fragments if one["kind"] == "node"] == [
            successor,
            by_scope,
            by_words,
        ]


@pytest.mark.parametrize(
    ("glob", "matching", "others"),
    [
        ("src/**", ["src/a", "src/b/c.py"], ["srcs/a", "lib/src/a"]),
        ("src/", ["src/a", "lib/src/a"], ["source/a"]),
        ("*.py", ["a.py", "src/deep/a.py"], ["a.pyc"]),
        ("src/[^b].py", ["src/a.py"], ["src/b.py"]),
        ("/*.py", ["a.py"], ["src/a.py"]),
        ("./src/*.py", ["src/a.py"], ["src/deep/a.py"]),
        ("src/**/test_?.py", ["src/test_a.py", "src/x/y/test_b.py"], ["src/test_ab.py"]),
        ("**/" * 50 + "*a" * 50 + "b", [], ["a/" * 200 + "a" * 200]),
    ],
)
def test_scopes_match_as_gitignore_patterns_do(glob, matching, others):
    assert [path for path in matching + others if globs.matches(glob, path)] == matching
    assert all(globs.first_folder(glob) in ("", path.partition("/")[0]) for path in matching)


@pytest.mark.parametrize("scope", ["src/cron/**", "src/cron/"])
def test_a_folder_finds_the_node_whose_scope_is_what_it_holds(local, scope):
    node = local.decide("--scope", scope)
    assert node in local.ok("context", "src/cron").envelope["result"]["refs"]
    assessed = local.start(local.add()).ok("assurance", "evaluate", "--touched-paths", "src/cron")
    must = assessed.envelope["advisory"]["reconciliations"]["must"]
    assert [one["ref"] for one in must] == [node]
