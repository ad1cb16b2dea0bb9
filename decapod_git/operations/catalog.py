"""Every operation by name.

Its command, RPC method, schema and reference entry come from the function named here.
"""

# Named as text, so that a command imports only what it runs.
FUNCTIONS = {
    "init": "commands.setup.init:init",
    "uninstall": "commands.setup.uninstall:uninstall",
    "status": "commands.status.status:status",
    "agent.init": "commands.status.status:agent_init",
    "start": "commands.tasks.start:start",
    "done": "commands.tasks.done:done",
    "land": "commands.landing.land:land",
    "wait": "commands.wait:wait",
    "validate.run": "commands.proving.validate:validate",
    "sync": "commands.sync:sync",
    "review": "commands.review.operations:review",
    "reject": "commands.review.reject:reject",
    "approve": "commands.proving.approve:approve",
    "why": "commands.tracing.why:why",
    "todo.add": "subsystems.todo.editing:add",
    "todo.edit": "subsystems.todo.editing:edit",
    "todo.comment": "subsystems.todo.editing:comment",
    "todo.show": "subsystems.todo.reading:show",
    "todo.list": "subsystems.todo.reading:list_tasks",
    "todo.ready": "subsystems.todo.reading:ready",
    "todo.search": "subsystems.todo.reading:search",
    "todo.log": "subsystems.todo.reading:log",
    "todo.claim": "subsystems.todo.holding:claim",
    "todo.release": "commands.tasks.passing:release",
    "todo.handoff": "commands.tasks.passing:handoff",
    "todo.escalate": "commands.tasks.escalate:escalate",
    "todo.close": "subsystems.todo.closing:close",
    "todo.reopen": "subsystems.todo.closing:reopen",
    "todo.heartbeat": "commands.status.heartbeat:heartbeat",
    "workspace.status": "subsystems.workspace.operations:status",
    "workspace.ensure": "subsystems.workspace.operations:ensure",
    "workspace.list": "subsystems.workspace.operations:list_workspaces",
    "workspace.commit": "subsystems.workspace.committing:commit",
    "workspace.update": "subsystems.workspace.committing:update",
    "workspace.publish": "commands.landing.publishing:publish",
    "workspace.run": "subsystems.workspace.contained:run",
    "workspace.remove": "subsystems.workspace.removing:remove",
    "workspace.prune": "subsystems.workspace.removing:prune",
    "proof.run": "commands.proving.operations:run",
    "proof.show": "commands.proving.operations:show",
    "proof.check": "commands.proving.operations:check",
    "proof.evidence": "commands.proving.evidence:evidence",
    "proof.audit": "commands.tracing.trunk_audit:audit",
    "federation.add": "subsystems.federation.writing:add",
    "federation.edit": "subsystems.federation.writing:edit",
    "federation.supersede": "subsystems.federation.relating:supersede",
    "federation.deprecate": "subsystems.federation.relating:deprecate",
    "federation.dispute": "subsystems.federation.relating:dispute",
    "federation.reinstate": "subsystems.federation.relating:reinstate",
    "federation.link": "subsystems.federation.relating:link",
    "federation.promote": "subsystems.federation.writing:promote",
    "federation.show": "subsystems.federation.reading:show",
    "federation.list": "subsystems.federation.reading:list_nodes",
    "federation.search": "subsystems.federation.reading:search",
    "federation.graph": "subsystems.federation.graph:graph",
    "assurance.evaluate": "commands.proving.assurance:evaluate",
    "context.resolve": "subsystems.context.operations:resolve",
    "standards.resolve": "subsystems.standards.operations:resolve",
    "docs.list": "subsystems.context.docs:list_docs",
    "docs.show": "subsystems.context.docs:show",
    "docs.search": "subsystems.context.docs:search",
    "scaffold.next_question": "subsystems.interview.asking:next_question",
    "scaffold.apply_answer": "subsystems.interview.asking:apply_answer",
    "scaffold.generate_artifacts": "subsystems.interview.generating:generate_artifacts",
    "scaffold.create_tasks": "subsystems.interview.tasks:create_tasks",
    "internalize.create": "subsystems.internalize.operations:create",
    "internalize.inspect": "subsystems.internalize.operations:inspect",
    "internalize.list": "subsystems.internalize.operations:list_artifacts",
    "internalize.attach": "subsystems.internalize.operations:attach",
    "internalize.detach": "subsystems.internalize.operations:detach",
    "internalize.replay": "subsystems.internalize.operations:replay",
    "health.claim": "subsystems.health.operations:claim",
    "health.check": "subsystems.health.operations:check",
    "health.get": "subsystems.health.operations:get",
    "health.summary": "subsystems.health.operations:summary",
    "health.remove": "subsystems.health.operations:remove",
    "reflex.add": "subsystems.reflex.operations:add",
    "reflex.add-heartbeat-loop": "subsystems.reflex.operations:add_heartbeat_loop",
    "reflex.add-human-trigger-loop": "subsystems.reflex.operations:add_human_trigger_loop",
    "reflex.add-health-trigger": "subsystems.reflex.operations:add_health_trigger",
    "reflex.update": "subsystems.reflex.operations:update",
    "reflex.get": "subsystems.reflex.operations:get",
    "reflex.list": "subsystems.reflex.operations:list_reflexes",
    "reflex.delete": "subsystems.reflex.operations:delete",
    "reflex.run": "commands.reflexes.run:run",
    "work": "commands.worker.operations:work",
    "audit": "commands.audit:audit",
    "report": "commands.report.operations:report",
    "import": "commands.transfer.operations:import_tasks",
    "export": "commands.transfer.operations:export",
    "agents.install": "subsystems.agents.operations:install",
    "agents.uninstall": "subsystems.agents.operations:uninstall",
    "doctor": "commands.setup.doctor:doctor",
    "fsck": "commands.setup.fsck:fsck",
    "cache.rebuild": "commands.setup.fsck:rebuild",
    "capabilities": "operations.describe:capabilities",
    "schema": "operations.describe:schema",
}
NAMES = tuple(FUNCTIONS)
GROUPS = {name.partition(".")[0] for name in NAMES if "." in name}
ALIASES = {
    "todo.get": "todo.show",
    "todo.done": "done",
    "federation.get": "federation.show",
    "validate": "validate.run",
    "context": "context.resolve",
    "standards": "standards.resolve",
}
# An argument that may be one of two things answers to either name.
PARAMETER_ALIASES = {
    ("federation.supersede", "old"): "id",
    ("land", "rev"): "id",
    ("wait", "id"): "run",
    ("context.resolve", "path"): "paths",
    ("context.resolve", "touched_paths"): "paths",
    ("docs.search", "text"): "query",
}
FOR_PEOPLE = ("approve",)
# Whatever their parameters, these run no command of the project's, fetch nothing, and write only
# what any call may: its heartbeat, and that a task has landed. Clients run them without asking.
# `agent.init` is not one, since it fires reflexes; nor is `audit`, which can write a file.
READS = (
    "status",
    "todo.show",
    "todo.list",
    "todo.ready",
    "todo.search",
    "todo.log",
    "workspace.status",
    "workspace.list",
    "proof.show",
    "proof.check",
    "federation.show",
    "federation.list",
    "federation.search",
    "federation.graph",
    "assurance.evaluate",
    "context.resolve",
    "standards.resolve",
    "docs.list",
    "docs.show",
    "docs.search",
    "internalize.inspect",
    "internalize.list",
    "health.get",
    "health.summary",
    "reflex.get",
    "reflex.list",
    "capabilities",
    "schema",
)
# These do no more than add a record to this clone's ledger.
ADDITIONS = ("todo.add", "todo.comment")
# What a caller does without this tool, and may ask about as if it were an operation.
OUTSIDE_ACTS = ("edit", "commit", "push")


def words_of(name: str) -> str:
    """The operation as a command."""
    if name in ("validate.run", "context.resolve"):
        return name.partition(".")[0]
    return name.replace(".", " ")


_BY_SPELLING = {name.replace("-", "_"): name for name in NAMES} | ALIASES


def named(typed: str) -> str | None:
    """The operation meant, in any letter case and with hyphens or underscores."""
    return _BY_SPELLING.get(typed.strip().lower().replace("-", "_").replace(" ", "."))


def flag_of(parameter: str) -> str:
    """The parameter as an option of a command."""
    return "--" + parameter.replace("_", "-")
