// Hands finished turns to the server, and makes the model calls that it asks for.

import { randomUUID } from "node:crypto";
import { identity, isReadOnly, isSubagent, tracked } from "./sessions.mjs";

const EXIT_WAIT_MS = 15_000;
// When this turn taught nothing, only a retry that is about to finish is waited for.
const LEFTOVER_WAIT_MS = 2_000;
const TURN_EVENTS = new Set(["user/message", "assistant/message", "tool/call", "tool/result", "turn/end"]);

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string | null} cwd
 * @property {string} provider
 * @property {string} model
 * @property {string} system
 * @property {string} user
 * @property {number} maxTokens
 * @property {number} timeoutMs
 * @property {{provider: string, tools: string[], schema: object}} [child]
 */

/**
 * @param {AbortSignal} signal
 * @returns {Promise<never>}
 */
function aborted(signal) {
  return new Promise((_, reject) => {
    if (signal.aborted) reject(signal.reason);
    signal.addEventListener("abort", () => reject(signal.reason), { once: true });
  });
}

export class Learning {
  /** @type {Map<string, Job>} by the id of the subagent that runs it */
  #children = new Map();
  /** @type {WeakMap<object, Promise<void>>} each agent's calls, one after another */
  #queues = new WeakMap();
  /** @type {WeakMap<object, () => void>} */
  #releases = new WeakMap();
  #stopping = new AbortController();
  #ctx;
  #server;

  /**
   * @param {any} ctx
   * @param {import("./server.mjs").Server} server
   */
  constructor(ctx, server) {
    this.#ctx = ctx;
    this.#server = server;
    ctx.on("agent/status", (/** @type {any} */ { agent, status }) => {
      if (status === "idle" && !isSubagent(agent.session)) this.#onIdle(agent);
    });
    ctx.on("agent/inbox/inserted", (/** @type {any} */ { agent }) => this.#releases.get(agent)?.());
    ctx.on("session/disposed", (/** @type {any} */ session) => {
      if (!isSubagent(session)) server.call("sessionEnded", { session: session.id }).catch((e) => server.report(e));
    });
  }

  /** @param {any} session */
  jobOf(session) {
    return this.#children.get(session.id);
  }

  /**
   * Called for each new agent before its first step. A throw ends that agent, so an unconfined child never runs.
   * @param {any} agent
   */
  adopt(agent) {
    const job = this.jobOf(agent.session);
    if (job?.child) confine(agent.ctx, job.system, job.child.tools);
    else if (!isSubagent(agent.session)) this.#drain(agent);
  }

  stop() {
    this.#stopping.abort();
  }

  /** @param {any} agent */
  #onIdle(agent) {
    const handedOver = this.#handOver(agent);
    const work = handedOver.then(() => this.#drain(agent));
    if (agent.inbox.hasPending) return;
    // Headless dsh waits for maintenance and nothing else, but so does the next prompt: let go when one arrives.
    const hold = (/** @type {AbortSignal} */ signal) =>
      new Promise((resolve) => {
        let timer = setTimeout(resolve, EXIT_WAIT_MS);
        const release = () => resolve(clearTimeout(timer));
        this.#releases.set(agent, release);
        signal.addEventListener("abort", release, { once: true });
        handedOver.then((isDue) => {
          if (isDue) return;
          clearTimeout(timer);
          timer = setTimeout(resolve, LEFTOVER_WAIT_MS);
        });
        work.then(release);
      });
    agent.runMaintenance(hold).catch((/** @type {unknown} */ error) => this.#server.report(error));
  }

  /**
   * @param {any} agent
   * @returns {Promise<boolean>} whether a run became due
   */
  async #handOver(agent) {
    try {
      const { session } = agent;
      const state = tracked(session);
      const end = session.seq;
      const events = session
        .snapshotEvents(state.learnedTo, end)
        .filter((/** @type {any} */ event) => TURN_EVENTS.has(event.type))
        .map((/** @type {any} */ event) => ({ ...event, data: { ...event.data, stream: undefined } }));
      const { provider, model } = session.requestHeader()?.config ?? agent.options;
      const readOnly = isReadOnly(this.#ctx, session);
      const isDue = await this.#server.call("turnEnded", {
        ...identity(session),
        events,
        route: { provider, model },
        read_only: readOnly,
      });
      state.learnedTo = end; // after a fault, the next turn hands these over again
      return isDue;
    } catch (error) {
      this.#server.report(error);
      return false;
    }
  }

  /** @param {any} agent */
  #drain(agent) {
    const { signal } = this.#stopping;
    const runAll = async () => {
      while (!signal.aborted) {
        const job = await this.#server.call("claim", { cwd: identity(agent.session).cwd });
        if (!job) return;
        const outcome = await this.#run(agent, job);
        if (signal.aborted) return; // the server notes the cut-off call as it closes
        await this.#server.call("finish", { run_id: job.id, ...outcome }).catch((error) => this.#server.report(error));
      }
    };
    const previous = this.#queues.get(agent) ?? Promise.resolve();
    const queue = previous.then(runAll).catch((error) => this.#server.report(error));
    this.#queues.set(agent, queue);
    return queue;
  }

  /**
   * @param {any} agent
   * @param {Job} job
   * @returns {Promise<{reply: string} | {error: string}>}
   */
  async #run(agent, job) {
    const signal = AbortSignal.any([this.#stopping.signal, AbortSignal.timeout(job.timeoutMs)]);
    try {
      const reply = job.child ? this.#askChild(agent, job, signal) : askDirectly(this.#ctx, job, signal);
      return { reply: await Promise.race([reply, aborted(signal)]) };
    } catch (error) {
      return { error: String(/** @type {any} */ (error)?.message ?? error) };
    }
  }

  /**
   * @param {any} parent
   * @param {Job} job
   * @param {AbortSignal} signal
   */
  async #askChild(parent, job, signal) {
    const childId = randomUUID();
    const agentOptions = { provider: job.provider, model: job.model };
    const request = {
      parent,
      prompt: [{ type: "text", text: job.user }],
      outputSchema: job.child?.schema,
      agentOptions,
    };
    const options = { provider: job.child?.provider, childId, label: "dshmem", delivery: "caller", signal, request };
    this.#children.set(childId, job);
    let activation;
    try {
      activation = await this.#ctx.get("subagents").startActivation(options);
      const { stopReason, structured } = await Promise.race([activation.result, aborted(signal)]);
      if (structured === undefined) throw new Error(`the subagent gave no result (${stopReason})`);
      return JSON.stringify(structured);
    } finally {
      await activation?.dispose();
      this.#children.delete(childId);
    }
  }
}

/**
 * dsh ignores a request's toolFilter and persona without a word, so the child is confined on its own context.
 * @param {any} scope
 * @param {string} persona
 * @param {string[]} tools
 */
function confine(scope, persona, tools) {
  const allowed = new Set([...tools, "structured_output"]);
  // `restrict` alone lets some presets' tools through.
  scope.tools.guard((/** @type {any} */ { name }) => (allowed.has(name) ? undefined : "not allowed for this agent"));
  scope.tools.restrict({ allow: tools });
  scope.tools.presentAs("native");
  scope.systemPrompt.section({
    name: "deployment:persona-prefix",
    order: 0,
    text: persona,
    complete: true,
    interpolate: false,
  });
}

/**
 * @param {any} ctx
 * @param {Job} job
 * @param {AbortSignal} signal
 */
async function askDirectly(ctx, { provider, model, system, user, maxTokens }, signal) {
  const messages = [{ role: "user", content: [{ type: "text", text: user }] }];
  const effort = provider.startsWith("deepseek") ? { reasoningEffort: "off" } : {}; // other adapters lack the value
  let reply = "";
  for await (const chunk of ctx
    .get("llm")
    .stream({ provider, model, system, messages, maxTokens, ...effort, signal })) {
    if (chunk.type === "text-delta") reply += chunk.text;
    // An HTTP failure arrives as a chunk, not as a throw.
    if (chunk.type === "finish" && chunk.reason.failure) throw new Error(chunk.reason.failure.message);
  }
  return reply;
}
