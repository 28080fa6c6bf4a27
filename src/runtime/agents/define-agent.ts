import type { Agent, MaybePromise, Run, Tool, ToolSource } from '../engine/definitions.js';
import { mergePolicies, type RedactionPolicy } from '../engine/events/redaction.js';
import { describeOutput } from '../engine/model/structured-output.js';
import { isSource, isTool } from '../engine/tools/tool-sources.js';
import { isObject } from '../shared/json.js';
import { assertAboveZero, assertFunctions, assertKnownOptions } from '../shared/option-checks.js';
import type { OutputOf, Schema } from '../shared/schemas.js';
import { answerOnce, MODEL_OPTIONS, type ModelLoopOptions, modelLoop } from './model-loop.js';

export interface AgentOptions<State = unknown> {
  readonly name: string;
  readonly description?: string | undefined;
  /** The shared state of a new thread. Its type is the type of `run.state`. */
  readonly state?: State;
  readonly redact?: RedactionPolicy | undefined;
}

export const AGENT_OPTIONS = ['name', 'description', 'state', 'redact'] as const;

export interface ModelAgentOptions<State> extends AgentOptions<State>, ModelLoopOptions<State> {}

type ModelCallOptions<State> = Omit<ModelAgentOptions<State>, 'tools' | 'maxIterations' | 'prepareStep'>;

export interface CodeAgentOptions<State, Result> extends AgentOptions<State> {
  readonly tools?: readonly (Tool | ToolSource)[];
  /** The agents that `run` passes to `run.agent`, so that their state and frontend tools are known from the start. */
  readonly agents?: readonly Agent[];
  /** It runs again from the top after a pause: see `Run`. Its result must be JSON. */
  run(run: Run<State>): MaybePromise<Result>;
}

// An overload with `prepareStep` comes first, or the compiler would widen the literals that it returns.
/**
 * Defines an agent that a model drives. The model calls tools until it answers with an object that fits the `output`
 * schema, and that object is the agent's result.
 *
 * @example
 * const triage = defineAgent({ name: 'triage', model, output: z.object({ isUrgent: z.boolean() }) });
 */
export function defineAgent<Output extends Schema, State = unknown>(
  options: ModelAgentOptions<State> & { readonly output: Output },
): Agent<OutputOf<Output>>;
/**
 * Defines an agent whose steps you write in `run`. After a pause, `run` starts again from the top and gets the recorded
 * result of each step that it has taken. So it must take the same steps each time, and leave side effects to tools.
 *
 * @example
 * const refunds = defineAgent({
 *   name: 'refunds',
 *   tools: [refund],
 *   async run(run) {
 *     const outcome = await run.call(refund, { orderId: 'o-7', amount: 42 });
 *     await run.text(outcome.ok ? 'Your refund is on its way.' : 'No refund was made.');
 *   },
 * });
 */
export function defineAgent<Result, State = unknown>(options: CodeAgentOptions<State, Result>): Agent<Result>;
/**
 * Defines an agent that a model drives. The model calls tools until it answers in text, and that text is the agent's
 * result.
 *
 * @example
 * const support = defineAgent({ name: 'support', model, instructions: 'Answer briefly.', tools: [refund] });
 */
export function defineAgent<State = unknown>(options: ModelAgentOptions<State>): Agent<string>;
export function defineAgent(options: CodeAgentOptions<unknown, unknown> | ModelAgentOptions<unknown>): Agent {
  const { name, description } = options;
  if (typeof name !== 'string' || !name) throw new TypeError('An agent needs a `name`.');
  if ('run' in options)
    assertKnownOptions(`The agent "${name}"`, options, [...AGENT_OPTIONS, 'tools', 'agents', 'run']);
  else assertModel(options, ['tools', 'maxIterations', 'prepareStep']);
  assertParts(options);

  const tools = options.tools?.filter(isTool) ?? [];
  const inner = [
    ...(('agents' in options && options.agents) || []),
    ...tools.flatMap((tool) => ('agent' in tool ? tool.agent : [])),
  ];
  const states = [...inner.map((agent) => agent.initialState), options.state].filter((state) => state !== undefined);
  const ownFrontendTools = tools.filter((tool) => tool.runsIn === 'page').map((tool) => tool.name);
  const ownConvertingTools = tools.filter((tool) => tool.toModelOutput);
  return {
    name,
    description,
    tools,
    toolSources: options.tools?.filter(isSource) ?? [],
    initialState: states.length > 1 && states.every(isObject) ? Object.assign({}, ...states) : states.at(-1),
    redact: mergePolicies([options.redact, ...inner.map((agent) => agent.redact)]),
    frontendTools: [...new Set([...ownFrontendTools, ...inner.flatMap((agent) => agent.frontendTools)])],
    convertingTools: [...new Set([...inner.flatMap((agent) => agent.convertingTools), ...ownConvertingTools])],
    run: (run) => ('run' in options ? options.run(run) : modelLoop(run, options)),
  };
}

/** Defines an agent that calls a model once, with no tools. Its result is an object that fits the `output` schema. */
export function modelCall<Output extends Schema, State = unknown>(
  options: ModelCallOptions<State> & { readonly output: Output },
): Agent<OutputOf<Output>>;
/**
 * Defines an agent that calls a model once, with no tools. Its result is the model's text.
 *
 * @example
 * const summarise = modelCall({ name: 'summarise', model, instructions: 'Summarise this in one sentence.' });
 */
export function modelCall<State = unknown>(options: ModelCallOptions<State>): Agent<string>;
export function modelCall<State>(options: ModelCallOptions<State>): Agent {
  assertModel(options, []);
  const { name, description, state, redact } = options;
  return defineAgent({ name, description, state, redact, run: (run: Run<State>) => answerOnce(run, options) });
}

/** Catches what plain JavaScript or a circular import lets through, before a run depends on it. */
function assertParts(options: Partial<CodeAgentOptions<unknown, unknown> & ModelAgentOptions<unknown>>): void {
  const { name, tools = [], agents = [], redact, maxIterations } = options;
  const refuse = (problem: string) => {
    throw new TypeError(`The agent "${name}" ${problem}.`);
  };
  if (!Array.isArray(tools)) refuse("needs its `tools` as a list. For the AI SDK's, use aiSdkTools({ … })");
  if (!tools.every((tool) => Object(tool) === tool && (isSource(tool) || tool.runsIn))) {
    refuse(
      'has a tool that does not come from defineTool, defineFrontendTool, defineAgentTool, aiSdkTools or mcpTools',
    );
  }
  const defined = tools.filter(isTool);
  const duplicate = defined.find((tool, i) => defined.findIndex((other) => other.name === tool.name) < i);
  if (duplicate) refuse(`has two tools named "${duplicate.name}". Rename one`);
  if (!agents.every((agent) => agent?.frontendTools)) refuse('lists an agent that does not come from defineAgent');
  if (maxIterations !== undefined && !(maxIterations >= 1)) refuse('needs a `maxIterations` of 1 or more');
  // A policy that is misspelt would silently hide nothing.
  const { fields = [], patterns = [], ...stray } = redact ?? {};
  const isPolicy =
    Object.keys(stray).length === 0 &&
    [fields].flat().every((field) => typeof field === 'string') &&
    [patterns].flat().every((pattern) => pattern instanceof RegExp);
  if (!isPolicy) refuse('needs `redact` to be { fields: string[], patterns: RegExp[] }');
}

function assertModel<State>(options: ModelAgentOptions<State>, moreOptions: readonly string[]): void {
  const { name, model, output, retry, contextWindow, idleTimeoutMs, prepareStep } = options;
  if (model?.specificationVersion !== 'v3' && model?.specificationVersion !== 'v4') {
    throw new TypeError(
      `The agent "${name}" needs a \`run\` function, or as \`model\` an AI SDK language model of spec V3 or V4.`,
    );
  }
  assertKnownOptions(`The agent "${name}"`, options, [...AGENT_OPTIONS, ...MODEL_OPTIONS, ...moreOptions]);
  assertKnownOptions(`The \`retry\` of the agent "${name}"`, retry ?? {}, ['times', 'delayMs']);
  assertKnownOptions(`The \`contextWindow\` of the agent "${name}"`, contextWindow ?? {}, ['maxTokens']);
  const maxTokens = contextWindow && (contextWindow.maxTokens ?? null);
  assertAboveZero(`the agent "${name}"`, { idleTimeoutMs, 'contextWindow.maxTokens': maxTokens });
  assertFunctions(`the agent "${name}"`, { prepareStep });
  if (options.instructions && typeof options.instructions === 'object') {
    throw new TypeError(`The \`instructions\` of the agent "${name}" must be a string or a function.`);
  }
  if (output !== undefined) describeOutput(output, `The \`output\` of the agent "${name}"`);
}
