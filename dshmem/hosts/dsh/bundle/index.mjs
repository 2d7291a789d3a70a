// dshmem's seam to dsh: it forwards events and calls to `dshmem serve`, and decides nothing.
// An unhandled rejection would end dsh, so every path to the server catches.

import { Learning } from "./learning.mjs";
import { Server, warn } from "./server.mjs";
import { identity, isReadOnly, isSubagent, SOURCE, tracked } from "./sessions.mjs";

export const name = "dshmem";
export const inject = ["tools", "systemPrompt"];

const LAST_SECTION = 10_300;

/**
 * @param {any} ctx
 * @param {Record<string, any> | undefined} config
 */
export function apply(ctx, config) {
  let isRegistered = false;
  const server = new Server({
    config: config ?? {},
    home: () => ctx.get("dshHomePath")(),
    onReady(hello) {
      if (isRegistered) return;
      isRegistered = true;
      registerTools(ctx, server, learning, hello.tools);
      registerCommand(ctx, server, hello.commandHint);
    },
  });
  const learning = new Learning(ctx, server);
  ctx.effect(() => async () => {
    learning.stop();
    await server.stop();
  });

  // Python starts beside the rest of dsh, and only a session's first step waits for it.
  const start = () => server.start().catch((error) => server.report(error));
  start();
  ctx.on("agent/created", async (/** @type {any} */ { agent }) => {
    tracked(agent.session);
    await start();
    server.call("prepare", { cwd: identity(agent.session).cwd }).catch((error) => server.report(error));
    learning.adopt(agent);
  });
  project(ctx, server, learning);
}

/**
 * The block as a section of the system prompt, and changes to it as notices.
 * @param {any} ctx
 * @param {Server} server
 * @param {Learning} learning
 */
function project(ctx, server, learning) {
  const ours = (/** @type {any} */ section) => section.name === name;
  ctx.systemPrompt.section({ name, order: LAST_SECTION, interpolate: false, text: "" });

  /** @param {any} context */
  async function step(context) {
    const { session } = context.agent;
    const state = tracked(session);
    // A preset's complete prompt replaces every section after this hook, so only a trial run shows it.
    state.keepsSection ??= (await ctx.systemPrompt.assemble({ ...context, [name]: true })).sections.some(ours);
    const { newTurn, compaction, delivered, keepsSection } = state;
    const params = { ...identity(session), newTurn, compaction, delivered, keepsSection };
    state.notice = null;
    Object.assign(state, await server.call("step", { ...params, isSubagent: isSubagent(session) }), { newTurn: false });
  }

  // Section providers cannot wait, but this hook can.
  ctx.on(
    "system-prompt/assemble",
    async (/** @type {any} */ _, /** @type {any} */ context, /** @type {any} */ next) => {
      const session = context.agent?.session;
      if (!session || context[name] || learning.jobOf(session)) return next();
      await step(context).catch((error) => server.report(error));
      const assembly = await next();
      const text = tracked(session).section;
      return { ...assembly, sections: assembly.sections.map((/** @type {any} */ s) => (ours(s) ? { ...s, text } : s)) };
    },
  );

  ctx.on("agent/pre-step", async (/** @type {any} */ { agent, step: number }, /** @type {any} */ next) => {
    const decision = await next();
    const { notice } = tracked(agent.session);
    // A first step without messages ends the turn; a notice alone must not start one.
    if (!notice || decision.kind !== "enter" || (number === 1 && !decision.messages.length)) return decision;
    const content = [{ type: "text", text: notice.text }];
    const message = { id: notice.id, role: "user", content, source: { kind: SOURCE } };
    return { ...decision, messages: [...decision.messages, message] };
  });
}

/**
 * @param {any} ctx
 * @param {Server} server
 * @param {Learning} learning
 * @param {{name: string, description: string, parameters: object}[]} tools
 */
function registerTools(ctx, server, learning, tools) {
  const output = {
    schema: { type: "string" },
    render: (/** @type {unknown} */ _, /** @type {string} */ text) => [{ type: "text", text }],
  };
  const clashes = [];
  for (const tool of tools) {
    const execute = async (/** @type {unknown} */ args, /** @type {any} */ { agent }) => {
      const session = agent?.session;
      const caller = session && {
        ...identity(session),
        ...(learning.jobOf(session) && { cwd: learning.jobOf(session)?.cwd }),
        readOnly: isReadOnly(ctx, session),
        delivered: tracked(session).delivered,
      };
      const { text, isError } = await server.call("tool", { name: tool.name, arguments: args, ...caller });
      if (isError) throw new Error(text);
      return text;
    };
    try {
      ctx.tools.register({ ...tool, output, execute });
    } catch {
      clashes.push(tool.name);
    }
  }
  if (clashes.length) {
    warn(`another plugin already offers ${clashes.join(", ")}. To turn it off, run: dshmem install dsh --replace`);
  }
}

/**
 * @param {any} ctx
 * @param {Server} server
 * @param {string} hint
 */
function registerCommand(ctx, server, hint) {
  const handler = (/** @type {any} */ { agent, rawInput }) =>
    server
      .call("command", { line: rawInput, cwd: identity(agent.session).cwd })
      .catch((error) => ({ kind: "error", text: error.message }));
  ctx.inject(["commands"], (/** @type {any} */ scope) => {
    scope.commands.register({ name: "memory", description: "Long-term memory", input: { hint }, handler });
  });
}
