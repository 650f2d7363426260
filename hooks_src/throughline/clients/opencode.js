// OpenCode's plugin, for versions 1 and 2. It passes each event to hook.py, which decides.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const DOOR = fileURLToPath(new URL("../hook.py", import.meta.url));
const PYTHONS = [process.env.THROUGHLINE_PYTHON, "python3", "python", "py"].filter(Boolean);
const MILLISECONDS = { Stop: 30_000, SessionEnd: 3_000 };
const USUAL_MILLISECONDS = 10_000;

// It blocks on purpose: version 1 would otherwise end its run before Stop had answered.
function knock(payload) {
  const input = JSON.stringify(payload);
  const timeout = MILLISECONDS[payload.hook_event_name] ?? USUAL_MILLISECONDS;
  for (const python of PYTHONS) {
    const options = { input, timeout, encoding: "utf8", windowsHide: true };
    const done = spawnSync(python, ["-I", "-S", DOOR, "opencode"], options);
    if (done.status === 0) return JSON.parse(done.stdout.trim() || "{}");
    if (done.signal) break;
  }
  return {};
}

// OpenCode takes any exception for a denial, so none may leave a hook by accident.
function quiet(hook) {
  return async (...args) => {
    try {
      return await hook(...args);
    } catch {
      return undefined;
    }
  };
}

function denying(reasonFor) {
  return async (...args) => {
    const reason = await quiet(reasonFor)(...args);
    if (reason) throw new Error(reason);
  };
}

// What both versions share. `parentOf` gives the session that started a subagent's.
function sessions(cwd, parentOf) {
  const known = new Map();

  async function get(id) {
    if (!known.has(id)) {
      const parent = await quiet(parentOf)(id);
      const main = parent ? (await get(parent)).main : id;
      if (!known.has(id)) known.set(id, session(main, parent ? id : ""));
    }
    return known.get(id);
  }

  function session(main, agent) {
    let brief;
    let sentBack = false;
    const send = (event, fields) =>
      knock({ hook_event_name: event, session_id: main, agent_id: agent, cwd, ...fields });
    const context = (answer) => answer.hookSpecificOutput?.additionalContext;

    function start(source) {
      // Set first, so that a start that fails is not tried again at every request.
      brief ??= "";
      const answer = send(agent ? "SubagentStart" : "SessionStart", { source });
      brief = context(answer) ?? answer.systemMessage ?? "";
    }

    return {
      main,
      // OpenCode stores no system text, so each request is given the brief anew.
      brief() {
        if (brief === undefined) start("startup");
        return brief;
      },
      compact: () => start("compact"),
      prompt(prompt) {
        this.brief();
        sentBack = false;
        return context(send("UserPromptSubmit", { prompt }));
      },
      before(tool_name, tool_input) {
        const answer = send("PreToolUse", { tool_name, tool_input }).hookSpecificOutput;
        return answer?.permissionDecision === "deny" && answer.permissionDecisionReason;
      },
      after: (tool_name, tool_input, tool_response) =>
        context(send("PostToolUse", { tool_name, tool_input, tool_response })),
      stop(last_assistant_message) {
        if (agent) return undefined;
        const fields = { last_assistant_message, stop_hook_active: sentBack };
        const { reason } = send("Stop", fields);
        sentBack ||= Boolean(reason);
        return reason;
      },
      end: () => agent || send("SessionEnd", { reason: "other" }),
    };
  }

  return { get, end: () => known.forEach((each) => each.end()) };
}

async function server({ client, directory }) {
  const parentOf = async (id) => (await client.session.get({ path: { id } })).data.parentID;
  const all = sessions(directory, parentOf);
  // By session: its agent and model, the agent's last words, and whether a summary is under way.
  const turns = new Map();
  let continuing;

  async function endStep({ sessionID: id, reason }) {
    const turn = turns.get(id);
    if (!turn) return;
    const { words, summarising, agent, model, variant } = turn;
    Object.assign(turn, { words: "", summarising: false });
    if (summarising || reason !== "stop") return;
    const text = turn.session.stop(words);
    if (!text) return;
    const body = { agent, model, variant, parts: [{ type: "text", text, synthetic: true }] };
    await client.session.prompt({ path: { id }, body });
  }

  return {
    // A command or a skill becomes a prompt of its whole text. What was typed is kept beside that.
    "command.execute.before": quiet(({ command, arguments: given }, { parts }) => {
      const part = parts.find(({ type }) => type === "text");
      part.metadata = { ...part.metadata, typed: `/${command} ${given}`.trim() };
    }),
    "chat.message": quiet(async ({ sessionID, variant }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (!typed.length) return;
      const { agent, model, id: messageID } = message;
      const session = await all.get(sessionID);
      turns.set(sessionID, { session, agent, model, variant, words: "" });
      const prompt = typed.map((part) => part.metadata?.typed ?? part.text).join("\n");
      const text = session.prompt(prompt);
      // Parts are ordered by id, so this one follows the user's words.
      const id = `${typed.at(-1).id}z`;
      if (text) parts.push({ id, sessionID, messageID, type: "text", text, synthetic: true });
    }),
    "experimental.chat.system.transform": quiet(async ({ sessionID }, { system }) => {
      const brief = sessionID && (await all.get(sessionID)).brief();
      if (brief) system.push(brief);
    }),
    "experimental.session.compacting": quiet(async ({ sessionID }) => {
      Object.assign(turns.get(sessionID) ?? {}, { summarising: true });
      (await all.get(sessionID)).compact();
    }),
    "experimental.text.complete": quiet(({ sessionID }, { text }) => {
      turns.get(sessionID).words = text;
    }),
    "shell.env": quiet(async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = (await all.get(sessionID)).main;
    }),
    "tool.execute.before": denying(async ({ sessionID, tool }, { args }) =>
      (await all.get(sessionID)).before(tool, args),
    ),
    "tool.execute.after": quiet(async ({ sessionID, tool, args }, result) => {
      const { exit, answers } = result.metadata ?? {};
      const outcome = { exit, answers, output: result.output };
      const text = (await all.get(sessionID)).after(tool, args, outcome);
      if (text && result.content) result.content.push({ type: "text", text });
      else if (text) result.output += `\n\n${text}`;
    }),
    // Version 1 has no hook for the end of a turn. The end of its last step is the nearest.
    event: quiet(({ event }) => {
      const part = event.properties?.part;
      if (part?.type === "step-finish") continuing = quiet(endStep)(part);
    }),
    dispose: quiet(async () => {
      await continuing;
      all.end();
    }),
  };
}

async function setup(ctx) {
  // Version 1 calls this too, with less.
  if (!ctx.session?.hook || !ctx.tool?.hook) return undefined;
  const parentOf = async (sessionID) => (await ctx.session.get({ sessionID })).parentID;
  const all = sessions(ctx.location.directory, parentOf);
  const sessionHooks = {
    async prompt({ sessionID, prompt }) {
      const text = (await all.get(sessionID)).prompt(prompt.text);
      if (text) await ctx.session.synthetic({ sessionID, text, resume: false });
    },
    async context({ sessionID, system }) {
      const text = (await all.get(sessionID)).brief();
      if (text) system.push({ type: "text", text });
    },
    compaction: async ({ sessionID }) => (await all.get(sessionID)).compact(),
    async "experimental.idle"({ sessionID }) {
      const last = (await ctx.session.context({ sessionID })).at(-1);
      // An agent that the user has interrupted must not be sent back.
      if (last?.finish !== "stop") return;
      const words = last.content.findLast((part) => part.type === "text")?.text;
      const text = (await all.get(sessionID)).stop(words);
      if (text) await ctx.session.synthetic({ sessionID, text });
    },
  };
  for (const [name, hook] of Object.entries(sessionHooks)) {
    await ctx.session.hook(name, quiet(hook));
  }
  await ctx.tool.hook(
    "execute.before",
    denying(async ({ sessionID, tool, input }) => (await all.get(sessionID)).before(tool, input)),
  );
  await ctx.tool.hook(
    "execute.after",
    quiet(async ({ sessionID, tool, input, status, result }) => {
      if (status !== "completed") return;
      const { exit, answers, output } = result.output ?? {};
      const text = (await all.get(sessionID)).after(tool, input, { exit, answers, output });
      if (text) result.content.push({ type: "text", text });
    }),
  );
  return quiet(all.end);
}

export default { id: "throughline", server, setup };
