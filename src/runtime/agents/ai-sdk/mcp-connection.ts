import type { MaybePromise } from '../../engine/definitions.js';
import type { JsonObject } from '../../shared/json.js';
import { deferred, onAbort, within } from '../../shared/waiting.js';

/** A tool as its MCP server describes it. The annotations are the server's own claims. */
export interface McpToolDefinition {
  readonly name: string;
  readonly title?: string | undefined;
  readonly description?: string | undefined;
  readonly inputSchema: JsonObject;
  readonly annotations?: JsonObject | undefined;
}

interface ToolPage {
  readonly tools: McpToolDefinition[];
  readonly nextCursor?: string | undefined;
}

/** What `createMCPClient` from `@ai-sdk/mcp` gives. */
export interface McpClient {
  readonly serverInfo: { readonly name: string };
  listTools(options?: { params?: { cursor?: string } }): Promise<ToolPage>;
  toolsFromDefinitions(page: never): Record<string, unknown>;
  close(): Promise<void>;
}

export interface McpListing {
  readonly client: McpClient;
  readonly definitions: McpToolDefinition[];
}

const MAX_PAGES = 100;

/** One connection to an MCP server, made when it is first needed and again when it is found to be dead. */
export class McpConnection {
  readonly #connect: () => MaybePromise<McpClient>;
  readonly #timeoutMs: number;
  #client: Promise<McpClient> | undefined;
  /** The present client, and those that have been given up and still carry a call. */
  readonly #open = new Set<Promise<McpClient>>();
  readonly #calls = new Set<Promise<unknown>>();

  constructor(connect: () => MaybePromise<McpClient>, timeoutMs: number) {
    this.#connect = connect;
    this.#timeoutMs = timeoutMs;
  }

  /** Listing has no effects, so it is also the safe way to find out whether the server is still there. */
  async list(): Promise<McpListing> {
    const known = this.#client;
    try {
      return await this.#list();
    } catch (error) {
      if (!known || known === this.#client) throw error;
      return this.#list();
    }
  }

  /** Keeps the connection open for a call, until that ends or is stopped. */
  carry<Result>(call: Promise<Result>, signal: AbortSignal): Promise<Result> {
    const ended = deferred();
    const forget = onAbort(signal, ended.resolve);
    this.#calls.add(ended.promise);
    void ended.promise.then(() => this.#calls.delete(ended.promise));
    return call.finally(() => {
      forget();
      ended.resolve();
    });
  }

  async close(): Promise<void> {
    this.#client = undefined;
    // A server that is still starting is closed when it answers, which it may never do.
    await within(this.#timeoutMs, Promise.all([...this.#open].map((connecting) => this.#close(connecting))));
  }

  async #close(connecting: Promise<McpClient>): Promise<void> {
    if (this.#open.delete(connecting)) await connecting.then((client) => client.close()).catch(() => {});
  }

  async #list(): Promise<McpListing> {
    this.#client ??= (async () => this.#connect())();
    const connecting = this.#client;
    this.#open.add(connecting);
    const drop = (error: unknown) => {
      if (this.#client === connecting) this.#client = undefined;
      // A server may fail to list because it is busy with another thread's call.
      void Promise.all(this.#calls).then(() => this.#close(connecting));
      throw error;
    };
    // A server that is slow to start is kept for the next run. Giving it up would start one more process each time.
    const client = await this.#inTime(connecting.catch(drop));
    return { client, definitions: await this.#inTime(allTools(client)).catch(drop) };
  }

  async #inTime<T>(work: Promise<T>): Promise<T> {
    const done = await within(this.#timeoutMs, work);
    if (done) return done;
    throw new Error(`The MCP server did not answer within ${this.#timeoutMs} ms, or its function returned no client.`);
  }
}

async function allTools(client: McpClient): Promise<McpToolDefinition[]> {
  const tools: McpToolDefinition[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await client.listTools(cursor === undefined ? {} : { params: { cursor } });
    tools.push(...page.tools);
    cursor = page.nextCursor;
    if (!cursor) return tools;
  }
  throw new RangeError(`The MCP server's list of tools has not ended after ${MAX_PAGES} pages.`);
}
