import type { Agent, MaybePromise, Run } from '../engine/definitions.js';
import { type FailureCode, failureCodeOf } from '../engine/failures.js';
import { assertFunctions, assertKnownOptions } from '../shared/option-checks.js';
import { AGENT_OPTIONS, type AgentOptions, defineAgent } from './define-agent.js';
import { stopAtLimit } from './model-loop.js';

type ResultOf<A> = A extends Agent<infer Result> ? Result : never;
type Last<List extends readonly unknown[]> = List extends readonly [...unknown[], infer Item] ? Item : List[number];
type Results<Agents extends readonly Agent[]> = { -readonly [Index in keyof Agents]: ResultOf<Agents[Index]> };

export type BranchOutcome<Value> =
  { readonly ok: true; readonly value: Value } | { readonly ok: false; readonly failure: FailureCode };
type Outcomes<Agents extends readonly Agent[]> = {
  -readonly [Index in keyof Agents]: BranchOutcome<ResultOf<Agents[Index]>>;
};

export interface SequenceOptions<Agents extends readonly Agent[]> extends AgentOptions {
  readonly agents: Agents;
}

export interface ParallelOptions<Agents extends readonly Agent[], Branches, Merged> extends AgentOptions {
  readonly agents: Agents;
  /** Makes the result from the branches', in their order. Default: the list itself. */
  merge?(branches: Branches, run: Run): MaybePromise<Merged>;
}

export interface ConditionalOptions<Branches extends Record<string, Agent>, State> extends AgentOptions<State> {
  readonly branches: Branches;
  /** Names the branch to take. The choice is recorded. */
  choose(turn: {
    readonly input: string;
    readonly state: State;
    readonly context: unknown;
  }): MaybePromise<keyof Branches & string>;
}

export interface LoopOptions<Result, State> extends AgentOptions<State> {
  readonly agent: Agent<Result>;
  /** Asked after each round. The verdict is recorded. */
  until(round: { readonly result: Result; readonly iteration: number; readonly state: State }): MaybePromise<boolean>;
  /** Default: 10. */
  readonly maxIterations?: number;
}

/**
 * Makes an agent that runs `agents` one after another. The first reads the conversation, and each of the others reads
 * the result of the one before it. The last result is the result of the sequence.
 *
 * @example
 * const writer = sequence({ name: 'writer', agents: [outline, draft, polish] });
 */
export function sequence<const Agents extends readonly Agent[]>(
  options: SequenceOptions<Agents>,
): Agent<ResultOf<Last<Agents>>> {
  assertOptions(options, ['agents']);
  return compose(options, options.agents, async (run) => {
    let result: unknown;
    for (const agent of options.agents) result = await run.agent(agent, asInput(result));
    return result as ResultOf<Last<Agents>>;
  });
}

/**
 * Makes an agent that runs `agents` at the same time, on the same conversation. If one fails, the others are cancelled
 * and the whole agent fails.
 *
 * @example
 * const review = parallel({ name: 'review', agents: [legal, style], merge: (notes) => notes.join('\n') });
 */
export function parallel<const Agents extends readonly Agent[], Merged = Results<Agents>>(
  options: ParallelOptions<Agents, Results<Agents>, Merged> & { readonly tolerant?: false },
): Agent<Merged>;
/** Runs `agents` at the same time, and lets any of them fail. `merge` gets each one's result or failure. */
export function parallel<const Agents extends readonly Agent[], Merged = Outcomes<Agents>>(
  options: ParallelOptions<Agents, Outcomes<Agents>, Merged> & { readonly tolerant: true },
): Agent<Merged>;
export function parallel(
  options: ParallelOptions<readonly Agent[], never, unknown> & { readonly tolerant?: boolean },
): Agent {
  assertOptions(options, ['agents', 'merge', 'tolerant'], { merge: options.merge });
  return compose(options, options.agents, async (run) => {
    const running = options.agents.map((agent) => run.agent(agent));
    const branches = await Promise.all(options.tolerant ? running.map(tolerate) : running);
    return options.merge ? options.merge(branches as never, run) : branches;
  });
}

/**
 * Makes an agent that runs one of its `branches` on the conversation: the one that `choose` names.
 *
 * @example
 * const desk = conditional({
 *   name: 'desk',
 *   branches: { billing, shipping },
 *   choose: ({ input }) => (input.includes('invoice') ? 'billing' : 'shipping'),
 * });
 */
export function conditional<Branches extends Record<string, Agent>, State = unknown>(
  options: ConditionalOptions<Branches, State>,
): Agent<ResultOf<Branches[keyof Branches]>> {
  assertOptions(options, ['branches', 'choose'], { choose: options.choose ?? null });
  const { name, branches } = options;
  return compose(options, Object.values(branches ?? {}), async (run) => {
    const { input, state, context } = run;
    const chosen = await run.once('choice', () => options.choose({ input, state, context }));
    const agent = Object.hasOwn(branches, chosen) ? branches[chosen] : undefined;
    if (!agent) throw new TypeError(`"${name}" chose "${chosen}", which is not one of its branches.`);
    run.report('agui-local.route', { from: name, to: chosen });
    return (await run.agent(agent)) as ResultOf<Branches[keyof Branches]>;
  });
}

/**
 * Makes an agent that runs `agent` repeatedly, each time on its last result, until `until` returns true.
 *
 * @example
 * const shorten = loop({ name: 'shorten', agent: editor, until: ({ result }) => String(result).length < 280 });
 */
export function loop<Result, State = unknown>(options: LoopOptions<Result, State>): Agent<Result> {
  assertOptions(options, ['agent', 'until', 'maxIterations'], { until: options.until ?? null });
  const { agent, maxIterations = 10 } = options;
  if (!(maxIterations >= 1)) throw new TypeError(`"${options.name}" needs a \`maxIterations\` of 1 or more.`);
  return compose(options, [agent], async (run) => {
    let input: string | undefined;
    for (let iteration = 1; ; iteration++) {
      const result = await run.step(`iteration ${iteration}`, () => run.agent(agent, input));
      if (await run.once('until', () => options.until({ result, iteration, state: run.state }))) return result;
      if (iteration >= maxIterations) {
        stopAtLimit(run);
        return result;
      }
      input = asInput(result);
    }
  });
}

function assertOptions(options: AgentOptions, own: readonly string[], functions = {}): void {
  assertKnownOptions(`The agent "${options.name}"`, options, [...AGENT_OPTIONS, ...own]);
  assertFunctions(`the agent "${options.name}"`, functions);
}

function compose<Result, State>(
  { name, description, state, redact }: AgentOptions<State>,
  agents: readonly Agent[],
  body: (run: Run<State>) => Promise<Result>,
): Agent<Result> {
  if (!agents?.length) throw new TypeError(`"${name}" needs at least one agent.`);
  return defineAgent({ name, description, state, redact, agents, run: (run) => run.step(name, () => body(run)) });
}

/** Without a result to pass on, the next agent reads the conversation. */
function asInput(result: unknown): string | undefined {
  if (result === undefined || result === null || result === '') return undefined;
  return typeof result === 'string' ? result : JSON.stringify(result);
}

function tolerate(branch: Promise<unknown>): Promise<BranchOutcome<unknown>> {
  return branch.then(
    (value) => ({ ok: true, value }),
    (error: unknown) => ({ ok: false, failure: failureCodeOf(error) }),
  );
}
