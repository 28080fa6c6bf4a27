import type { CallFacts, Locals, MaybePromise, Tool, ToolContext } from '../../engine/definitions.js';
import { portablePrompt } from '../../engine/model/prompt/build-prompt.js';
import { closedSchema } from '../../shared/describe-schema.js';
import { compact, isObject, type JsonObject, toJson } from '../../shared/json.js';
import { check, isSchema, type Schema } from '../../shared/schemas.js';
import { isAsyncIterable } from '../../shared/waiting.js';
import { defineFrontendTool, defineTool } from '../define-tool.js';
import { jsonSchema } from '../json-schema.js';
import { standardSchemaOf } from './schemas.js';

/** The fields of a tool in AI SDK 6 and 7 that have a meaning here. */
interface SdkTool extends Pick<Tool, 'toModelOutput'> {
  readonly type?: string;
  readonly description?: string | ((options: { context: Locals }) => string);
  readonly inputSchema: unknown;
  readonly outputSchema?: unknown;
  readonly contextSchema?: unknown;
  readonly needsApproval?: boolean | ((input: unknown, options: object) => MaybePromise<boolean>);
  readonly replay?: string;
  readonly strict?: boolean;
  readonly inputExamples?: unknown;
  readonly providerOptions?: unknown;
  readonly id?: string;
  readonly args?: unknown;
  readonly isProviderExecuted?: boolean;
  execute?(input: unknown, options: object): unknown;
  onInputStart?(options: object): unknown;
  onInputDelta?(options: object): unknown;
  onInputAvailable?(options: object): unknown;
}

type ToolOf<Name extends string, Given> = Given extends {
  toModelOutput?: (result: infer Result extends { input: unknown; output: unknown }) => unknown;
}
  ? Tool<Name, Schema<Result['input']>, 0 extends 1 & Result['output'] ? unknown : Result['output']>
  : Tool<Name>;

/**
 * Turns tools from the AI SDK's `tool()`, or from a provider, into an agent's tools. One with no `execute` is a frontend
 * tool, and a provider's own tool goes to the provider.
 *
 * @example
 * defineAgent({ name: 'assistant', model, tools: aiSdkTools({ weather, search: openai.tools.webSearch() }) });
 */
export function aiSdkTools<Tools extends Record<string, { readonly inputSchema: unknown }>>(
  tools: Tools,
): { [Name in keyof Tools & string]: ToolOf<Name, Tools[Name]> }[keyof Tools & string][];
export function aiSdkTools(tools: Record<string, SdkTool>): Tool[] {
  if (!isObject(tools) || 'inputSchema' in tools || 'then' in tools) {
    throw new TypeError('aiSdkTools takes an object of tools by name, as in aiSdkTools({ weather }).');
  }
  return Object.entries(tools).map(([name, tool]) => {
    const definition = definitionOf(name, tool);
    return { ...definition, forProvider: providerFieldsOf(tool, definition.parameters) };
  });
}

function definitionOf(name: string, tool: SdkTool): Tool {
  if (!tool?.inputSchema) throw new TypeError(`The tool "${name}" has no \`inputSchema\`. Use AI SDK 6 or 7.`);
  if (tool.type === 'provider' && !tool.execute && tool.isProviderExecuted !== false) return providersOwn(name, tool);
  const schemaIn = (field: 'inputSchema' | 'outputSchema' | 'contextSchema') =>
    tool[field] === undefined ? undefined : standardSchemaOf(tool[field], `The \`${field}\` of the tool "${name}"`);
  const input = schemaIn('inputSchema') as Schema;
  if (isSchema(tool.inputSchema) && input['~standard'].vendor === 'zod' && !input['~standard'].jsonSchema) {
    throw new TypeError(
      `The \`inputSchema\` of the tool "${name}" gives no JSON Schema. Wrap it in zodSchema() from 'ai'.`,
    );
  }
  const contextSchema = schemaIn('contextSchema');
  const common = {
    name,
    description: typeof tool.description === 'string' ? tool.description : '',
    input,
    idempotent: tool.replay === 'safe',
    toModelOutput: tool.toModelOutput?.bind(tool),
    needsApproval: async (args: unknown, facts: CallFacts) =>
      needsApprovalFor(tool, args, await optionsOf(facts, contextSchema)),
  };
  if (!tool.execute) return defineFrontendTool({ ...common, output: schemaIn('outputSchema') });
  return defineTool({
    ...common,
    execute: async (args, context) => lastOf(tool.execute?.(args, await optionsOf(context, contextSchema)), context),
  });
}

function providersOwn(name: string, { needsApproval }: SdkTool): Tool {
  if (needsApproval) {
    throw new TypeError(
      `The provider runs the tool "${name}" itself, so \`needsApproval\` cannot hold it. Remove that option.`,
    );
  }
  const execute = () => {
    throw new TypeError(`The provider has left the tool "${name}" for the app to run. Give it an \`execute\`.`);
  };
  return defineTool({ name, description: '', input: jsonSchema({}), execute });
}

function providerFieldsOf(tool: SdkTool, parameters: JsonObject): (locals: Locals) => JsonObject {
  const { type, id, args, description, strict, inputExamples, providerOptions } = tool;
  if (type === 'provider') return () => ({ type, id, args });
  const inputSchema = strict ? closedSchema(parameters) : undefined;
  return (context) =>
    compact({
      inputSchema,
      strict,
      inputExamples,
      providerOptions,
      description: typeof description === 'function' ? description({ context }) : description,
    });
}

/** The AI SDK's options for a tool's functions. Version 6 calls the context experimental. */
async function optionsOf(facts: CallFacts, contextSchema: Schema | undefined): Promise<object> {
  const checked = contextSchema && (await check(contextSchema, facts.locals));
  if (checked?.ok === false) throw new TypeError("The `locals` do not fit the tool's `contextSchema`.");
  const context = checked ? checked.value : facts.locals;
  return {
    toolCallId: facts.callId,
    abortSignal: facts.signal,
    context,
    experimental_context: context,
    get messages() {
      return portablePrompt(facts.messages());
    },
  };
}

/** Calls the tool's input hooks, and then asks whether the call needs approval. */
async function needsApprovalFor(tool: SdkTool, input: unknown, options: object): Promise<boolean> {
  await tool.onInputStart?.(options);
  await tool.onInputDelta?.({ ...options, inputTextDelta: JSON.stringify(toJson(input)) });
  await tool.onInputAvailable?.({ ...options, input });
  return typeof tool.needsApproval === 'function' ? tool.needsApproval(input, options) : Boolean(tool.needsApproval);
}

/** A tool that yields gives its progress, and last its result. */
async function lastOf(returned: unknown, { progress, signal }: ToolContext): Promise<unknown> {
  if (!isAsyncIterable(returned)) return returned;
  let last: unknown;
  for await (last of returned) {
    signal.throwIfAborted();
    progress(last);
  }
  return last;
}
