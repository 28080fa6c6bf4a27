import type { Context, Message, ResumeEntry, Tool, UserMessage } from '@ag-ui/core';
import { type ToolReply, WIRE_VERSION } from '../wire.js';
import type { Endpoint } from './endpoint.js';
import { type AgUiError, errorOf, interrupted } from './errors.js';
import { outgoingHistory } from './stream/outgoing-history.js';
import type { StreamEvent } from './stream/stream-event.js';
import { readRun } from './stream-reader.js';
import type { ThreadModel } from './thread-model.js';

/** The pauses before each attempt to pick a broken run up again. */
const RECOVERY_DELAYS_MS = [50, 250, 1000];
/** An attempt that lasted this long has made headway, and the count starts again. */
const HEADWAY_MS = 10_000;
/** How long a send waits for an endpoint to say whether it keeps threads. */
const PROBE_PATIENCE_MS = 3000;

const BROKEN = ['ERR_RUN_INTERRUPTED', 'ERR_NETWORK'];

/** One run that the page asks for. */
export interface RunRequest {
  readonly runId: string;
  readonly messages?: readonly UserMessage[];
  readonly resume?: readonly ResumeEntry[];
  readonly replies?: readonly ToolReply[];
  readonly regenerate?: boolean;
  readonly replaces?: string | undefined;
  /** Set once a server has begun the run. */
  isAccepted?: boolean;
}

export interface ExchangeHooks {
  offered(): { tools: Tool[]; context: Context[] };
  onEvent(event: StreamEvent): void;
  onAccepted(request: RunRequest): void;
  /** The endpoint has turned out to keep threads, too late for the load that asked. */
  onLateMark(): void;
}

/** A thread's requests, one at a time, each heard into its model. With our host, a broken run is picked up again. */
export class Exchanges {
  /** True from a run's start to its ending, and for a load once it is clear that it follows a live run. */
  isRunOpen = false;
  /** Set by a stop, so that the run which it ends is not picked up again. */
  isStopping = false;
  readonly #endpoint: Endpoint;
  readonly #threadId: string;
  readonly #model: ThreadModel;
  readonly #hooks: ExchangeHooks;
  #controller = new AbortController();
  #heardRunId: string | undefined;

  constructor(endpoint: Endpoint, threadId: string, model: ThreadModel, hooks: ExchangeHooks) {
    this.#endpoint = endpoint;
    this.#threadId = threadId;
    this.#model = model;
    this.#hooks = hooks;
  }

  /** The run that is being heard, or was last. */
  get runId(): string | undefined {
    return this.#heardRunId;
  }

  abort(): void {
    this.#controller.abort();
  }

  /** Loads the thread, and follows its run if that is live. */
  async load(): Promise<void> {
    const signal = this.#begin();
    this.#heardRunId = undefined;
    const broke = await this.#attempt(signal, async () => {
      const response = await this.#probe(signal);
      if (response) await this.#hear(response, signal);
    });
    // A run that was dead before the load ends with its own error instead, and is left for the person to retry.
    const wasFollowing = broke && this.#heardRunId;
    if (wasFollowing) await this.#recover({ runId: wasFollowing, isAccepted: true }, signal);
    else if (!this.#endpoint.isHosted && this.#model.error?.code === 'ERR_NETWORK') this.#model.error = undefined;
  }

  async run(request: RunRequest): Promise<void> {
    const signal = this.#begin();
    const hosted = this.#endpoint.isHosted;
    const broke = await this.#attempt(signal, () => this.#post(request, signal));
    if (broke && hosted) await this.#recover(request, signal);
  }

  /** The host knows a run by its id, so the same request starts it, follows it or continues it, as it needs. */
  async #recover(request: RunRequest, signal: AbortSignal): Promise<void> {
    for (let attempt = 0; attempt < RECOVERY_DELAYS_MS.length && !this.isStopping; attempt++) {
      const error = this.#model.error;
      this.#model.error = undefined;
      this.isRunOpen = true;
      await new Promise((resolve) => {
        const timer = setTimeout(resolve, RECOVERY_DELAYS_MS[attempt]);
        signal.addEventListener('abort', () => resolve(clearTimeout(timer)));
      });
      if (this.isStopping || signal.aborted) {
        this.isRunOpen = false;
        this.#model.error = error;
        return;
      }
      const startedAt = Date.now();
      // Once a host has the request, only its id is sent: the thread may have been deleted since.
      const again = request.isAccepted ? { runId: request.runId, isAccepted: true } : request;
      if (!(await this.#attempt(signal, () => this.#post(again, signal)))) return;
      if (Date.now() - startedAt > HEADWAY_MS) attempt = -1;
    }
    if (request.isAccepted) this.#model.error = interrupted();
  }

  /** True if the run broke off in a way that asking again may mend. */
  async #attempt(signal: AbortSignal, exchange: () => Promise<void>): Promise<boolean> {
    let thrown: AgUiError | undefined;
    // A `fetch` may ignore its signal, and a stop must not wait for it.
    const aborted = new Promise((resolve) => signal.addEventListener('abort', resolve));
    await Promise.race([exchange(), aborted]).catch((error) => {
      thrown = errorOf(error);
    });
    if (this.isRunOpen && (thrown || signal.aborted)) this.#model.halt();
    this.isRunOpen &&= !thrown && !signal.aborted;
    if (signal.aborted) return false;
    if (thrown) this.#model.error = thrown;
    return BROKEN.includes(thrown?.code ?? '');
  }

  #begin(): AbortSignal {
    this.abort();
    this.#controller = new AbortController();
    this.isStopping = false;
    return this.#controller.signal;
  }

  async #probe(signal: AbortSignal): Promise<Response | undefined> {
    const load = { op: 'load', threadId: this.#threadId } as const;
    if (this.#endpoint.isHosted) return this.#endpoint.probe(load, signal);
    let isLate = false;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const probing = this.#endpoint.probe(load).then((response) => {
      if (!response || !(isLate || signal.aborted)) return response;
      response.body?.cancel().catch(() => {});
      this.#hooks.onLateMark();
      return undefined;
    });
    const patience = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => resolve(undefined), PROBE_PATIENCE_MS);
    });
    return Promise.race([probing, patience]).finally(() => {
      isLate = true;
      clearTimeout(timer);
    });
  }

  async #post(request: RunRequest, signal: AbortSignal): Promise<void> {
    const model = this.#model;
    const hosted = this.#endpoint.isHosted;
    let sentEdits = 0;
    const response = await this.#endpoint.post(() => {
      sentEdits = request.isAccepted ? 0 : model.stateEdits.length;
      return this.#inputFor(request, hosted);
    }, signal);
    await this.#hear(response, signal, hosted, () => {
      model.stateEdits = model.stateEdits.slice(sentEdits);
      if (request.isAccepted) return;
      request.isAccepted = true;
      this.#hooks.onAccepted(request);
    });
  }

  #inputFor({ runId, messages = [], replies = [], resume, regenerate, replaces }: RunRequest, hosted: boolean): object {
    const { transcript, stateEdits, lastRunId: after } = this.#model;
    const input = {
      threadId: this.#threadId,
      runId,
      protocolVersion: '1.0',
      ...this.#hooks.offered(),
      resume: resume?.length ? resume : undefined,
      forwardedProps: this.#endpoint.options.forwardedProps ?? {},
    };
    if (!hosted)
      return {
        ...input,
        state: transcript.state,
        messages: outgoingHistory(transcript.messages),
      };
    return {
      ...input,
      state: stateEdits.length > 0 ? transcript.state : undefined,
      messages: [...replies, ...messages],
      agUiLocal: { version: WIRE_VERSION, after, regenerate, replaces },
    };
  }

  /** Without `onStarted`, the response is a load's. */
  async #hear(response: Response, signal: AbortSignal, hosted = true, onStarted?: () => void): Promise<void> {
    const model = this.#model;
    let isFirstRun = true;
    let wasLost = false;
    const onEvent = (event: StreamEvent) => {
      if (event.type === 'RUN_STARTED') {
        this.#heardRunId = event.runId;
        this.isRunOpen ||= onStarted !== undefined;
        model.lastRunId = undefined;
        if (isFirstRun) {
          model.error = undefined;
          onStarted?.();
        }
        isFirstRun = false;
      }
      model.apply(event);
      if (event.type === 'STATE_SNAPSHOT' && hosted) {
        model.rebaseState(event.snapshot);
      } else if (event.type === 'RUN_FINISHED' || event.type === 'RUN_ERROR') {
        if (hosted && this.isRunOpen && event.type === 'RUN_ERROR') model.open.clear();
        this.isRunOpen = event.type === 'RUN_ERROR' && event.code === 'ERR_HOST_LOST';
        if (this.isRunOpen) model.error = undefined;
        wasLost = this.isRunOpen;
        if (event.type === 'RUN_FINISHED' && !model.error) model.lastRunId = this.#heardRunId;
      }
      this.#hooks.onEvent(event);
    };
    const onTranscript = (messages: Message[]) => {
      this.isRunOpen = true;
      model.replaceTranscript(messages);
      if (messages.length === 0) model.rebaseState();
      this.#hooks.onEvent({ type: 'MESSAGES_SNAPSHOT', messages });
    };
    await readRun(response, { onEvent, onTranscript: hosted ? onTranscript : undefined }, signal);
    if (wasLost) throw interrupted();
  }
}
