"""OpenCode's plugin as a file. `tests/agents/play_opencode.py` runs it."""

PLUGIN = ".opencode/plugins/decapod.js"
THEIRS = "export const Mine = async () => ({});\n"


def test_an_older_plugin_is_reported_and_renewed_and_the_users_lines_stay(local):
    assert local.ok("agents", "install", "opencode")["files"] == [PLUGIN]
    current = (local / PLUGIN).read_text()
    local.write({PLUGIN: f"// git-decapod:begin\nolder();\n// git-decapod:end\n{THEIRS}"})
    assert "agents install opencode" in local.text("doctor").output
    local.ok("agents", "install", "opencode")
    assert (local / PLUGIN).read_text() == current + THEIRS
    assert "agents install opencode" not in local.text("doctor").output
    local.ok("agents", "uninstall")
    assert (local / PLUGIN).read_text() == THEIRS
