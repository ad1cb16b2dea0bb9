// `git decapod agents install opencode` rewrites all between these two marks.
import { execFile } from "node:child_process";
import { resolve } from "node:path";

const PROGRAM = "git-decapod";
const HOOK_MILLISECONDS = 30_000;

// A hook that fails answers nothing, so it never stops the agent.
function hook(payload) {
  return new Promise((answer) => {
    const options = { timeout: HOOK_MILLISECONDS };
    const child = execFile(PROGRAM, ["hook", "opencode"], options, (_, output) => {
      try {
        answer(JSON.parse(output));
      } catch {
        answer({});
      }
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  });
}

export async function Decapod({ client, directory }) {
  const briefed = new Set();
  // The agent and model of each turn that has yet to end. A reminder must not switch them.
  const turns = new Map();
  const reminded = new Set();

  async function remind(id) {
    const turn = turns.get(id);
    turns.delete(id);
    if (reminded.delete(id) || !turn) return;
    const session = await client.session.get({ path: { id } });
    if (session.data?.parentID) return; // a subagent, whose parent goes on
    const { reason } = await hook({ hook_event_name: "Stop", cwd: directory });
    if (!reason) return;
    reminded.add(id);
    const parts = [{ type: "text", text: reason }];
    await client.session.promptAsync({ path: { id }, body: { ...turn, parts } });
  }

  return {
    async config(config) {
      config.mcp ??= {};
      config.mcp.decapod = { type: "local", command: [PROGRAM, "mcp"], ...config.mcp.decapod };
    },

    async "chat.message"({ sessionID, variant }, { message, parts }) {
      turns.set(sessionID, { agent: message.agent, model: message.model, variant });
      const last = parts.at(-1);
      if (briefed.has(sessionID) || !last) return;
      briefed.add(sessionID);
      const answer = await hook({ hook_event_name: "SessionStart", cwd: directory });
      const text = answer.hookSpecificOutput?.additionalContext;
      if (!text) return;
      const id = `${last.id}0`; // parts are sorted by id
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    async "tool.execute.before"({ tool }, { args }) {
      if (tool !== "bash") return;
      const answer = await hook({
        hook_event_name: "PreToolUse",
        cwd: resolve(directory, args.workdir ?? "."),
        tool_name: tool,
        tool_input: args,
      });
      const reason = answer.hookSpecificOutput?.permissionDecisionReason;
      if (reason) throw new Error(reason);
    },

    async event({ event }) {
      const id = event.properties?.sessionID;
      if (event.type === "session.compacted") briefed.delete(id);
      if (event.type === "session.error") turns.delete(id); // an interruption counts as one
      if (event.type === "session.idle") await remind(id);
    },
  };
}
