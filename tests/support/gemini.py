"""The environment of a command in Gemini CLI. `make agents` compares it with the real one."""

_SETTINGS = {
    "credential.helper": "",
    "core.fsmonitor": "",
    "core.hooksPath": "",
    "core.sshCommand": "",
    "core.pager": "cat",
    "core.editor": "",
    "sequence.editor": "",
}
SHELL = {
    "GEMINI_CLI": "1",
    "GIT_ASKPASS": "",
    "GIT_CONFIG_COUNT": str(len(_SETTINGS)),
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_SYSTEM": "/dev/null",
    "GIT_PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
}
for _number, (_key, _value) in enumerate(_SETTINGS.items()):
    SHELL[f"GIT_CONFIG_KEY_{_number}"] = _key
    SHELL[f"GIT_CONFIG_VALUE_{_number}"] = _value
