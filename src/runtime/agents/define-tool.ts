import type {
  Agent,
  AgentTool,
  CallFacts,
  FrontendTool,
  HostTool,
  IdempotentToolContext,
  MaybePromise,
  PrepareContext,
  Tool,
  ToolContext,
  ToolModelOutput,
  ToolResult,
} from '../engine/definitions.js';
import { parametersOf } from '../shared/describe-schema.js';
import { isObject, type JsonObject, toJson } from '../shared/json.js';
import { assertAboveZero, assertBooleans, assertFunctions, assertKnownOptions } from '../shared/option-checks.js';
import { isSchema, type OutputOf, type Schema } from '../shared/schemas.js';

interface ToolOptions<Name extends string, Input extends Schema> {
  readonly name: Name;
  /** What the model reads to decide when to call it. */
  readonly description: string;
  /** The schema of an object: from zod, valibot, ArkType or `jsonSchema`. */
  readonly input: Input;
  /** Pauses the run until the call is approved. A function is asked once for each call. Default: false. */
  readonly needsApproval?: boolean | ((args: OutputOf<Input>, facts: CallFacts) => MaybePromise<boolean>);
  /** The fields that an approver may change. Default: none. */
  readonly editable?: readonly (keyof OutputOf<Input> & string)[];
  /** It is safe to run again after a crash that left its outcome unknown. Default: false. */
  readonly idempotent?: boolean;
}

const TOOL_OPTIONS = ['name', 'description', 'input', 'needsApproval', 'editable'] as const;

export interface HostToolOptions<
  Name extends string,
  Input extends Schema,
  Result,
  State,
  Prepared = undefined,
  Idempotent extends boolean = false,
> extends ToolOptions<Name, Input> {
  readonly idempotent?: Idempotent;
  /** Runs after the approval and before `execute`. It may ask, and runs again after each answer: give it no effects. */
  readonly prepare?: (args: OutputOf<Input>, context: PrepareContext<State>) => MaybePromise<Prepared>;
  /** Runs once, and can `ask` only if the tool is idempotent. Its result must be JSON. */
  readonly execute: (
    args: OutputOf<Input>,
    context: ToolContext<State, NoInfer<Prepared>> &
      ([Idempotent] extends [true] ? Pick<IdempotentToolContext, 'ask'> : unknown),
  ) => MaybePromise<Result>;
  /** Gives what the model reads in place of the result. This is how a picture reaches it as a picture. */
  readonly toModelOutput?: (result: ToolResult<OutputOf<Input>, NoInfer<Result>>) => MaybePromise<ToolModelOutput>;
  /** How long `prepare` and `execute` may each take. After that their signal aborts and the agent goes on. */
  readonly timeoutMs?: number;
}

export interface FrontendToolOptions<Name extends string, Input extends Schema, Output extends Schema>
  extends ToolOptions<Name, Input> {
  /** What a valid answer from the page looks like. Default: any JSON. */
  readonly output?: Output;
  /** Gives what the model reads in place of the answer. This is how a picture reaches it as a picture. */
  readonly toModelOutput?: (result: ToolResult<OutputOf<Input>, OutputOf<Output>>) => MaybePromise<ToolModelOutput>;
}

export interface AgentToolOptions<Name extends string, Input extends Schema, Result>
  extends Omit<ToolOptions<Name, Input>, 'idempotent'> {
  readonly agent: Agent<Result>;
  /** The message that the agent is given. Default: the arguments as JSON. */
  prompt?(args: OutputOf<Input>): string;
}

/**
 * Defines a tool that runs where the agent does: in the worker, in Electron's main process or on a server. The
 * arguments are checked against `input` first. With `needsApproval`, the run pauses until someone approves or denies
 * the call.
 *
 * @example
 * const refund = defineTool({
 *   name: 'refund',
 *   description: 'Refund an order.',
 *   input: z.object({ orderId: z.string(), amount: z.number().positive() }),
 *   needsApproval: true,
 *   execute: ({ orderId, amount }) => payments.refund(orderId, amount),
 * });
 */
export function defineTool<
  const Name extends string,
  Input extends Schema,
  Result,
  State = unknown,
  Prepared = undefined,
  Idempotent extends boolean = false,
>(options: HostToolOptions<Name, Input, Result, State, Prepared, Idempotent>): HostTool<Name, Input, Result> {
  if (typeof options.execute !== 'function') {
    throw new TypeError(
      `The tool "${options.name}" needs an \`execute\`. For one that runs in the page, use defineFrontendTool.`,
    );
  }
  const { name, prepare, execute, toModelOutput, timeoutMs } = options as unknown as HostTool<Name, Input, Result>;
  assertFunctions(`the tool "${name}"`, { prepare, toModelOutput });
  assertAboveZero(`the tool "${name}"`, { timeoutMs });
  const common = commonFields(options, ['idempotent', 'prepare', 'execute', 'toModelOutput', 'timeoutMs']);
  return { ...common, runsIn: 'host', prepare, execute, toModelOutput, timeoutMs };
}

/**
 * Defines a tool that runs in the page. The run pauses until the page answers the call, through `useFrontendTool` or
 * the `frontendTools` of `<Chat>`.
 *
 * @example
 * const pickDate = defineFrontendTool({
 *   name: 'pick_date',
 *   description: 'Let the user pick a delivery day.',
 *   input: z.object({ earliest: z.iso.date() }),
 *   output: z.object({ date: z.iso.date() }),
 * });
 */
export function defineFrontendTool<const Name extends string, Input extends Schema, Output extends Schema = Schema>(
  options: FrontendToolOptions<Name, Input, Output>,
): FrontendTool<Name, Input, OutputOf<Output>> {
  const { name, output, toModelOutput } = options;
  assertFunctions(`the tool "${name}"`, { toModelOutput });
  if (output !== undefined && !isSchema(output)) {
    throw new TypeError(`The \`output\` of the tool "${name}" must be a schema, such as z.string().`);
  }
  return { ...commonFields(options, ['idempotent', 'output', 'toModelOutput']), runsIn: 'page', output, toModelOutput };
}

/**
 * Turns an agent into a tool for another agent. Each call runs it as a sub-agent, and returns its result.
 *
 * @example
 * const askBilling = defineAgentTool({
 *   name: 'ask_billing',
 *   description: 'Ask the billing specialist.',
 *   input: z.object({ question: z.string() }),
 *   prompt: ({ question }) => question,
 *   agent: billing,
 * });
 */
export function defineAgentTool<const Name extends string, Input extends Schema, Result>(
  options: AgentToolOptions<Name, Input, Result>,
): AgentTool<Name, Input, Result> {
  const { agent, prompt = (args) => JSON.stringify(toJson(args)) } = options;
  if (!agent?.frontendTools)
    throw new TypeError(`The \`agent\` of the tool "${options.name}" must come from defineAgent.`);
  return { ...commonFields(options, ['agent', 'prompt']), runsIn: 'agent', agent, prompt };
}

/** Returns a tool's name, description and JSON Schema, in the form of AG-UI's `Tool`. */
export function describeTool({ name, description, parameters }: Tool): {
  name: string;
  description: string;
  parameters: JsonObject;
} {
  return { name, description, parameters };
}

function commonFields<Name extends string, Input extends Schema>(
  options: ToolOptions<Name, Input>,
  ownOptions: readonly string[],
) {
  const { name, description, input, needsApproval = false, editable = [], idempotent = false } = options;
  if (typeof name !== 'string' || !/^[\w-]{1,64}$/.test(name)) {
    throw new TypeError(`The tool name "${name}" must be 1 to 64 of letters, digits, _ and -, as providers require.`);
  }
  assertKnownOptions(`The tool "${name}"`, options, [...TOOL_OPTIONS, ...ownOptions]);
  if (typeof needsApproval !== 'boolean' && typeof needsApproval !== 'function') {
    throw new TypeError(`The \`needsApproval\` of the tool "${name}" must be true, false or a function.`);
  }
  assertBooleans(`the tool "${name}"`, { idempotent });
  if (!Array.isArray(editable)) throw new TypeError(`The \`editable\` of the tool "${name}" must be a list of fields.`);
  const parameters = parametersOf(input, `The \`input\` of the tool "${name}"`);
  const { properties } = parameters;
  const stray = isObject(properties) ? editable.find((field) => !(field in properties)) : undefined;
  if (stray)
    throw new TypeError(`The tool "${name}" lists "${stray}" as editable, but its \`input\` has no such field.`);
  return {
    name,
    description,
    input,
    parameters,
    editable,
    idempotent,
    needsApproval: typeof needsApproval === 'function' ? needsApproval : () => needsApproval,
  };
}
