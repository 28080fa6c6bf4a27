import type { Context } from '@ag-ui/core';
import { claimCall, deliverReply } from './call-desk.js';
import type { Endpoint } from './endpoint.js';
import { errorOf } from './errors.js';
import { Exchanges, type RunRequest } from './exchanges.js';
import { FrontendCalls } from './frontend-calls.js';
import { Outbox } from './outbox.js';
import type { StreamEvent } from './stream/stream-event.js';
import type { Tabs } from './tabs.js';
import type { ThreadModel } from './thread-model.js';
import { type Task, WorkLoop } from './work-loop.js';

const BUSY_RETRIES = 3;

export interface SessionHooks {
  context(): Context[];
  onEvent(event: StreamEvent): void;
  onChange(): void;
}

/** Decides which request a thread makes next, and makes them one at a time. */
export class ThreadSession {
  readonly threadId: string;
  readonly endpoint: Endpoint;
  readonly tabs: Tabs;
  readonly model: ThreadModel;
  readonly calls: FrontendCalls;
  readonly outbox: Outbox;
  readonly exchanges: Exchanges;
  readonly loop: WorkLoop;
  /** Retries, regenerations and edits. They go before queued messages. */
  readonly commands: Task[] = [];
  sending: RunRequest | undefined;
  isLoading: boolean;
  /** The host may hold more than the page does. */
  isStale: boolean;
  readonly #whenAccepted: (() => void)[] = [];
  #stopping: Promise<void> | undefined;
  #isClosed = false;

  constructor(endpoint: Endpoint, tabs: Tabs, threadId: string, model: ThreadModel, hooks: SessionHooks) {
    this.threadId = threadId;
    this.endpoint = endpoint;
    this.tabs = tabs;
    this.model = model;
    this.isLoading = this.isStale = endpoint.history !== 'page';
    this.calls = new FrontendCalls(model, {
      newId: endpoint.newId,
      claim: (callId, idempotent) => claimCall(this, callId, idempotent),
      deliver: (reply) => deliverReply(this, reply),
      onChange: () => this.loop.wake(),
    });
    this.outbox = new Outbox(endpoint, model, this.calls);
    this.exchanges = new Exchanges(endpoint, threadId, model, {
      offered: () => ({ tools: this.calls.declared, context: hooks.context() }),
      onEvent: (event) => {
        if (event.type === 'MESSAGES_SNAPSHOT') {
          this.isLoading = false;
          model.showUnsent(this.outbox.unsent?.messages ?? []);
        }
        hooks.onEvent(event);
      },
      onAccepted: (request) => {
        this.outbox.accepted(request);
        if (endpoint.isHosted) tabs.announce({ threadId, runId: request.runId });
        this.#endAcceptanceWaits();
      },
      onLateMark: () => this.refresh(),
    });
    this.loop = new WorkLoop({
      next: () => this.#nextTask(),
      onChange: hooks.onChange,
      onDrained: () => {
        this.#endAcceptanceWaits();
        if (!this.#isClosed && !this.#stopping) this.calls.reconcile();
        return !this.calls.isHandling;
      },
    });
  }

  refresh(): void {
    this.isStale = true;
    this.loop.wake();
  }

  close(): void {
    this.#isClosed = true;
    this.calls.abort();
    this.exchanges.abort();
    this.loop.wake();
  }

  /** Resolves when a server has begun the next request, or will not. */
  nextAcceptance(): Promise<void> {
    return new Promise((resolve) => this.#whenAccepted.push(resolve));
  }

  async load(): Promise<void> {
    this.isStale = false;
    const { error } = this.model;
    if (this.endpoint.history !== 'page') await this.exchanges.load();
    this.isLoading = false;
    // What did not get through is still to be retried.
    if (this.outbox.unsent) this.model.error ??= error;
  }

  async run(request: RunRequest | undefined): Promise<void> {
    if (!request) return;
    const { model, endpoint, exchanges } = this;
    const { interrupts } = model.open;
    const failedWith = (pattern: RegExp) => pattern.test(model.error?.code ?? '');
    this.sending = this.outbox.unsent = request;
    model.error = undefined;
    if (endpoint.isHosted) this.tabs.announce({ threadId: this.threadId, isUnconfirmed: true });
    for (let tries = 0; ; tries++) {
      await exchanges.run(request);
      if (!endpoint.isHosted || !failedWith(/^ERR_CONCURRENT_RUN/) || this.#stopping) break;
      // Another tab has the thread. Follow its run, and go after it.
      if (request.isAccepted) this.isStale = true;
      if (request.isAccepted || tries === BUSY_RETRIES) break;
      await exchanges.load();
    }
    this.sending = undefined;
    this.outbox.ended(request, interrupts);
    if (failedWith(/^ERR_STATE_(REFUSED|NOT_CARRIED)/)) {
      model.stateEdits = [];
      this.isStale = true;
    }
    if (endpoint.isHosted) this.tabs.announce({ threadId: this.threadId, listOnly: true });
    this.#endAcceptanceWaits();
  }

  async stop(): Promise<void> {
    this.#stopping ??= this.#stop().finally(() => {
      this.#stopping = undefined;
    });
    return this.#stopping;
  }

  async #stop(): Promise<void> {
    const { model, exchanges, threadId } = this;
    if (this.isLoading) this.outbox.queued = [];
    this.calls.abort();
    exchanges.isStopping = true;
    if (!this.endpoint.isHosted) {
      if (!this.isLoading) exchanges.abort();
      this.outbox.dismiss();
      if (!model.error) model.progress = { ...model.progress, outcome: 'cancelled' };
      return;
    }
    if (this.sending && !this.sending.isAccepted) await this.nextAcceptance();
    const wasListening = exchanges.isRunOpen;
    try {
      await this.endpoint.operate({ op: 'stop', threadId });
      this.calls.replies.clear();
      this.tabs.announce({ threadId });
      await this.loop.settle();
      this.isStale ||= !wasListening || model.progress.outcome !== 'cancelled';
    } catch (thrown) {
      const error = errorOf(thrown);
      if (error.code !== 'ERR_THREAD_NOT_FOUND') model.error = error;
    }
  }

  #nextTask(): Task | undefined {
    if (this.#isClosed) return undefined;
    if (this.isStale) return () => this.load();
    if (this.#stopping) return undefined;
    if (this.commands.length > 0) return this.commands.shift();
    // A queued message waits for the handlers of the run before it.
    if (this.outbox.queued.length > 0) this.calls.reconcile();
    const request = this.outbox.next();
    return request && (() => this.run(request));
  }

  #endAcceptanceWaits(): void {
    for (const resolve of this.#whenAccepted.splice(0)) resolve();
  }
}
