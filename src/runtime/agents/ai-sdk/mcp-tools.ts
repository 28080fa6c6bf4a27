import type { MaybePromise, Tool, ToolSource } from '../../engine/definitions.js';
import { ToolError, UnknownOutcome } from '../../engine/tools/outcomes.js';
import { sameJson } from '../../shared/json.js';
import { assertAboveZero, assertKnownOptions } from '../../shared/option-checks.js';
import { defineTool } from '../define-tool.js';
import { jsonSchema } from '../json-schema.js';
import { type McpClient, McpConnection, type McpListing, type McpToolDefinition } from './mcp-connection.js';
import { errorTextOf, type McpResult, modelOutputOf } from './mcp-results.js';

export interface McpToolsOptions {
  /** Default: true, for every tool, whatever the server says of it. A function must return false to let one through. */
  readonly needsApproval?: boolean | ((tool: McpToolDefinition) => MaybePromise<boolean>);
  /** How long a call may take. Default: no limit. */
  readonly timeoutMs?: number;
  /** How long a model step waits for the server before it goes on without its tools. Default: 30 seconds. */
  readonly connectTimeoutMs?: number;
}

export interface McpTools extends ToolSource {
  /** Ends the connection, and with it a server on stdio. The next run that needs the tools connects again. */
  close(): Promise<void>;
}

type ToolList = Awaited<ReturnType<ToolSource['listTools']>>;

interface CallableTool {
  execute(args: unknown, options: object): Promise<McpResult>;
}

/** An agent's factory may make a source for each run, and cannot close it. Garbage collection does. */
const abandoned = /* @__PURE__ */ new FinalizationRegistry<McpConnection>((connection) => void connection.close());

/**
 * Gives an agent the tools of an MCP server. It connects when a model step first needs them, and again after either
 * side has restarted. Every call needs approval unless `needsApproval` says otherwise.
 *
 * @example
 * const docs = mcpTools(() => createMCPClient({ transport: { type: 'http', url } }));
 * const assistant = defineAgent({ name: 'assistant', model, tools: [docs] });
 */
export function mcpTools(connect: () => MaybePromise<McpClient>, options: McpToolsOptions = {}): McpTools {
  const { needsApproval = true, timeoutMs, connectTimeoutMs = 30_000 } = options;
  if (typeof connect !== 'function') {
    throw new TypeError('mcpTools takes a function that connects, as in mcpTools(() => createMCPClient({ … })).');
  }
  assertKnownOptions('mcpTools', options, ['needsApproval', 'timeoutMs', 'connectTimeoutMs']);
  assertAboveZero('mcpTools', { timeoutMs, connectTimeoutMs });
  if (typeof needsApproval !== 'boolean' && typeof needsApproval !== 'function') {
    throw new TypeError('The `needsApproval` of mcpTools must be true, false or a function of the tool.');
  }
  const connection = new McpConnection(connect, connectTimeoutMs);
  const source = sourceOf(connection, { needsApproval, timeoutMs });
  abandoned.register(source, connection);
  return source;
}

function sourceOf(connection: McpConnection, options: McpToolsOptions): McpTools {
  let last: { readonly listing: McpListing; readonly tools: ToolList } | undefined;
  return {
    close: () => connection.close(),
    async listTools() {
      const listing = await connection.list();
      // Each run lists again, and the list seldom changes. Compiling its schemas costs far more than comparing them.
      if (last?.listing.client !== listing.client || !sameJson(last.listing.definitions, listing.definitions)) {
        last = { listing, tools: toolsOf(listing, connection, options) };
      }
      return last.tools;
    },
  };
}

function toolsOf({ client, definitions }: McpListing, connection: McpConnection, options: McpToolsOptions): ToolList {
  const callables = client.toolsFromDefinitions({ tools: definitions } as never);
  const errors: unknown[] = [];
  const tools = definitions.flatMap((definition) => {
    try {
      const tool = toolOf(definition, callables[definition.name] as CallableTool, connection, options);
      return { ...tool, origin: `${client.serverInfo.name} ${definition.name}` };
    } catch (cause) {
      errors.push(new Error(`The MCP tool "${definition.name}" was left out.`, { cause }));
      return [];
    }
  });
  return { tools, errors };
}

function toolOf(
  definition: McpToolDefinition,
  callable: CallableTool,
  connection: McpConnection,
  options: McpToolsOptions,
): Tool {
  const { needsApproval, timeoutMs } = options;
  return defineTool({
    name: portableName(definition.name),
    description: definition.description ?? definition.title ?? '',
    input: jsonSchema<unknown>({ properties: {}, ...definition.inputSchema }),
    needsApproval: async () =>
      (typeof needsApproval === 'function' ? await needsApproval(definition) : needsApproval) !== false,
    timeoutMs,
    async execute(args, { callId, signal }) {
      const call = callable.execute(args, { toolCallId: callId, abortSignal: signal });
      const result = await connection.carry(call, signal).catch(rethrow);
      if (result.isError) throw new ToolError(errorTextOf(result));
      return result;
    },
    toModelOutput: ({ output }) => modelOutputOf(output),
  });
}

/** An error with a JSON-RPC code is the server's answer. After any other, the call may have arrived or not. */
function rethrow(cause: Error & { readonly code?: unknown }): never {
  if (typeof cause.code === 'number' && cause.code < 0) throw new ToolError(cause.message);
  throw new UnknownOutcome('The MCP server did not answer the call.', { cause });
}

/** MCP allows dots, slashes and more length than providers do. Google wants a letter or `_` first. */
function portableName(name: string): string {
  const plain = name.replace(/[^\w-]/g, '_').replace(/^(?![a-z_])/i, '_');
  return plain.slice(0, 64);
}
