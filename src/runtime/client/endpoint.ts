import { DEFAULT_FILE_LIMITS, type FileLimits } from '../shared/files.js';
import { realTimers, type Timers } from '../shared/waiting.js';
import { FILE_LIMITS_MARK, HOST_MARK, type ThreadOperation, WIRE_VERSION } from '../shared/wire.js';
import { AgUiError, discard, errorOf, isWebPage, refusalOf, WORKER_ADVICE } from './errors.js';
import { randomId } from './messages.js';

export interface Transport {
  (url: string, init: RequestInit): Promise<Response>;
  /** Until this settles, a slow reply is not taken for that of a server which ignores the probe. */
  readonly ready?: Promise<unknown>;
}

export interface EndpointOptions {
  readonly url: string | URL;
  /** Every transport is a `fetch`. Default: the global one. */
  readonly fetch?: Transport | undefined;
  /** A function is called before each request. */
  readonly headers?: HeadersInit | (() => HeadersInit | Promise<HeadersInit>) | undefined;
  readonly credentials?: RequestCredentials | undefined;
  /** Who keeps the thread: an agui-local `host`, or the `page`, as for any AG-UI server. Default: ask the endpoint. */
  readonly history?: 'host' | 'page' | undefined;
  /** Sent with each run, for servers that read it. */
  readonly forwardedProps?: unknown;
  /** The most bytes that a file may have. Default: the limit of a host that keeps threads, and otherwise 25 MiB. */
  readonly maxFileBytes?: number | undefined;
  /** For tests: makes the ids of runs and messages. They must be unique. */
  readonly newId?: (() => string) | undefined;
  /** For tests. */
  readonly timers?: Timers | undefined;
}

/** These say nothing of what is behind the URL: it is not there yet, or will not tell this caller. */
const INCONCLUSIVE = [401, 403, 404, 405, 408, 421, 429, 501, 502, 503, 504];

/** The agent's URL, and what is known of it. */
export class Endpoint {
  readonly options: EndpointOptions;
  readonly newId: () => string;
  readonly timers: Timers;
  history: 'host' | 'page' | undefined;
  hasServedRun = false;
  /** Lets devtools listen in. */
  tap?: ((send: Transport) => Transport) | undefined;
  #hostLimits: FileLimits | undefined;

  constructor(options: EndpointOptions) {
    this.options = options;
    this.newId = options.newId ?? randomId;
    this.timers = options.timers ?? realTimers;
    this.history = options.history;
  }

  get fileLimits(): FileLimits {
    const { fileBytes, fileBytesPerRequest } = this.#hostLimits ?? DEFAULT_FILE_LIMITS;
    const { maxFileBytes = fileBytes } = this.options;
    return { fileBytes: this.#hostLimits ? Math.min(fileBytes, maxFileBytes) : maxFileBytes, fileBytesPerRequest };
  }

  /** `body` is read last, so that what mounts in the same tick as a send is part of it. */
  async post(body: () => unknown, signal?: AbortSignal): Promise<Response> {
    const { url, fetch: send = fetch, headers: given, credentials } = this.options;
    try {
      const headers = {
        ...Object.fromEntries(new Headers(await (typeof given === 'function' ? given() : given))),
        'content-type': 'application/json',
        accept: 'text/event-stream',
      };
      const init = { method: 'POST', headers, body: jsonOf(body), signal, credentials };
      return await (this.tap?.(send) ?? send)(String(url), init);
    } catch (thrown) {
      throw errorOf(thrown);
    }
  }

  /** The reply of a host that keeps threads; undefined from any other server. */
  async probe(operation: ThreadOperation, signal?: AbortSignal): Promise<Response | undefined> {
    // Some servers default every missing field of a run. None can read `true` as a list of messages.
    const messages = operation.op === 'import' ? operation.messages : true;
    const response = await this.post(() => ({ agUiLocal: WIRE_VERSION, ...operation, messages }), signal);
    const contentType = response.headers.get('content-type');
    if (contentType?.includes(HOST_MARK)) {
      const [fileBytes, fileBytesPerRequest] =
        contentType.split(FILE_LIMITS_MARK)[1]?.split(/[-;]/, 2).map(Number) ?? [];
      if (fileBytes && fileBytesPerRequest) this.#hostLimits = { fileBytes, fileBytesPerRequest };
      this.history = 'host';
      return response;
    }
    // A web page may be that of a captive portal or a sign-in, and a 500 that of a proxy whose server is down.
    const isInDoubt = response.status === 500 || isWebPage(response);
    if (this.history === 'host') {
      throw !isInDoubt && (response.ok || response.status === 422) ? keepsNoThreads() : await refusalOf(response);
    }
    // A server that has served a run and still replies so is choking on the probe.
    if (isInDoubt ? this.hasServedRun && !response.ok : !INCONCLUSIVE.includes(response.status)) this.history = 'page';
    discard(response);
    return undefined;
  }

  async request(operation: ThreadOperation, signal?: AbortSignal): Promise<Response> {
    const response = this.history === 'page' ? undefined : await this.probe(operation, signal);
    if (!response) throw keepsNoThreads();
    return response;
  }

  async operate<Reply>(operation: ThreadOperation): Promise<Reply> {
    return jsonReply(await this.request(operation));
  }
}

export async function jsonReply<Reply>(response: Response): Promise<Reply> {
  if (!response.ok || isWebPage(response)) throw await refusalOf(response);
  return response.json().catch((thrown) => Promise.reject(errorOf(thrown)));
}

function jsonOf(body: () => unknown): string {
  try {
    return JSON.stringify(body());
  } catch (thrown) {
    if (thrown instanceof AgUiError) throw thrown;
    throw new AgUiError('ERR_INVALID_RUN_INPUT', `The message, context or tools are not JSON: ${thrown}`);
  }
}

function keepsNoThreads(): AgUiError {
  const cause = 'The endpoint keeps no threads: that takes an agui-local handler with `threads` and `sessions`.';
  return new AgUiError('ERR_THREADS_NOT_KEPT', `${cause} ${WORKER_ADVICE}`);
}
