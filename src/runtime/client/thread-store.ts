import type { ContentPart, Context, ResumeEntry, UserMessage } from '@ag-ui/core';
import type { ClaimVerdict, ToolReply } from '../wire.js';
import type { Endpoint } from './endpoint.js';
import { AgUiError, errorOf } from './errors.js';
import { Exchanges, type RunRequest } from './exchanges.js';
import { FrontendCalls } from './frontend-calls.js';
import { toolReply, upToLast, userMessage } from './messages.js';
import { Outbox } from './outbox.js';
import { callListener, Publisher } from './publisher.js';
import { snapshotOf } from './snapshot.js';
import type { StreamEvent } from './stream/stream-event.js';
import type { Tabs } from './tabs.js';
import { ThreadModel } from './thread-model.js';
import { ToolCallViews } from './tool-call-views.js';
import type {
  AgUiThread,
  CustomEvent,
  FrontendToolRegistration,
  SendOptions,
  ThreadOptions,
  ThreadSnapshot,
} from './types.js';

type Content = string | readonly ContentPart[];
type Task = () => Promise<unknown> | undefined;

const BUSY_RETRIES = 3;

/** One thread in one page. It turns what the person does into requests, and makes them one at a time. */
export class ThreadStore implements AgUiThread {
  readonly threadId: string;
  readonly getSnapshot: () => ThreadSnapshot;
  readonly getServerSnapshot: () => ThreadSnapshot;
  readonly subscribe: (listener: () => void) => () => void;
  readonly #endpoint: Endpoint;
  readonly #tabs: Tabs;
  readonly #model: ThreadModel;
  readonly #calls: FrontendCalls;
  readonly #outbox: Outbox;
  readonly #exchanges: Exchanges;
  readonly #publisher: Publisher<ThreadSnapshot>;
  readonly #contexts = new Set<() => readonly Context[] | undefined>();
  readonly #customListeners = new Set<(event: CustomEvent) => void>();
  readonly #commands: Task[] = [];
  #whenAtRest: (() => void)[] = [];
  #whenAccepted: (() => void)[] = [];
  #sending: RunRequest | undefined;
  #lastAnswers: readonly ResumeEntry[] = [];
  #stopping: Promise<void> | undefined;
  #reading: Promise<unknown> | undefined;
  #isLoading: boolean;
  #isStale: boolean;
  #isWorking = false;
  #isClosed = false;
  #awaitsFirstToken = false;

  constructor(endpoint: Endpoint, tabs: Tabs, threadId: string, options: ThreadOptions) {
    this.threadId = threadId;
    this.#endpoint = endpoint;
    this.#tabs = tabs;
    this.#isLoading = this.#isStale = endpoint.history !== 'page';
    const model = new ThreadModel(options);
    this.#model = model;
    this.#calls = new FrontendCalls(model, {
      claim: (callId, idempotent) => this.#claim(callId, idempotent),
      deliver: (reply) => this.#deliver(reply),
      onChange: () => this.#work(),
    });
    this.#outbox = new Outbox(model, this.#calls);
    this.#exchanges = new Exchanges(endpoint, threadId, model, {
      offered: () => ({ tools: this.#calls.declared, context: [...this.#contexts].flatMap((read) => read() ?? []) }),
      onEvent: (event) => this.#onEvent(event),
      onAccepted: (request) => {
        this.#outbox.accepted(request);
        if (this.#exchanges.isHosted) tabs.announce({ threadId, runId: request.runId });
        for (const resolve of this.#whenAccepted.splice(0)) resolve();
      },
      onLateMark: () => this.refresh(),
    });
    const views = new ToolCallViews();
    this.#publisher = new Publisher(
      () =>
        snapshotOf(model, this.#calls, views, {
          isLoading: this.#isLoading,
          isSending: this.#sending !== undefined,
          isRunOpen: this.#exchanges.isRunOpen,
          isHosted: this.#exchanges.isHosted,
          queued: this.#outbox.queued,
        }),
      () => this.#watchOtherTabs(),
    );
    this.getSnapshot = this.#publisher.getSnapshot;
    this.getServerSnapshot = this.#publisher.getServerSnapshot;
    this.getServerSnapshot();
    this.subscribe = this.#publisher.subscribe;
  }

  /** Nobody is using it, and a host has all that it holds. */
  get isDisposable(): boolean {
    const holdsWork = this.#outbox.unsent || this.#outbox.queued.length > 0 || this.#model.stateEdits.length > 0;
    return (
      this.#exchanges.isHosted &&
      !holdsWork &&
      !this.#publisher.isWatched &&
      !this.#isWorking &&
      !this.#calls.isHandling
    );
  }

  adopt(options: ThreadOptions): void {
    if (this.#model.adopt(options)) this.#publisher.restart();
  }

  /** Does the first load, if that is still to do. */
  open(): void {
    this.#work();
  }

  refresh(): void {
    this.#isStale = true;
    this.#work();
  }

  close(): void {
    this.#isClosed = true;
    this.#calls.abort();
    this.#exchanges.abort();
    this.#work();
  }

  readonly send = (content: Content, options?: SendOptions): Promise<void> => {
    const isPatient = this.getSnapshot().status === 'running';
    return this.#withMessage(content, options, (message) => this.#outbox.enqueue(message, isPatient));
  };

  readonly edit = (messageId: string, content: Content, options?: SendOptions): Promise<void> =>
    this.#withMessage(content, options, (message) =>
      this.#commands.push(() => this.#replace(messageId, message, !options?.attachments)),
    );

  readonly regenerate = (): Promise<void> => this.#command(() => this.#rerun(['user']));

  readonly retry = (): Promise<void> =>
    this.#command(async () => {
      if (!this.#model.error) return;
      if (this.#outbox.unsent) return this.#run(this.#outbox.unsent);
      if (this.#exchanges.isHosted) {
        // The run may have gone on without this page, and then there is nothing to do again.
        await this.#load();
        if (!this.#model.error || !this.#exchanges.runId) return;
      }
      return this.#rerun(['user', 'tool']);
    });

  readonly stop = (): Promise<void> => {
    this.#stopping ??= this.#stop().finally(() => {
      this.#stopping = undefined;
    });
    return this.#stopping.then(() => this.#atRest());
  };

  readonly setState = (next: unknown): void => {
    const edit = typeof next === 'function' ? (next as (state: unknown) => unknown) : () => next;
    this.#model.transcript.state = edit(this.#model.transcript.state);
    this.#model.stateEdits.push(edit);
    this.#publisher.now();
  };

  answer(entry: ResumeEntry): Promise<void> {
    const { open } = this.#model;
    const isOpen = open.interrupts.some(({ id }) => id === entry.interruptId);
    if (isOpen && !open.answers.some(({ interruptId }) => interruptId === entry.interruptId))
      open.setAnswers([...open.answers, entry]);
    return this.#atRest();
  }

  readonly respond = async (callId: string, result: unknown): Promise<void> => {
    if (this.#calls.unanswered.some(({ id }) => id === callId)) await this.#deliver(toolReply(callId, result));
    return this.#atRest();
  };

  registerTool(tool: FrontendToolRegistration): () => void {
    const unregister = this.#calls.register(tool);
    this.#work();
    return () => {
      unregister();
      this.#publisher.soon();
    };
  }

  provideContext(read: () => readonly Context[] | undefined): () => void {
    this.#contexts.add(read);
    return () => this.#contexts.delete(read);
  }

  onCustomEvent(listener: (event: CustomEvent) => void): () => void {
    this.#customListeners.add(listener);
    return () => this.#customListeners.delete(listener);
  }

  #watchOtherTabs(): () => void {
    // While nobody watched, no other tab was heard.
    if (this.#exchanges.isHosted && !this.#isWorking) this.#isStale = true;
    this.#work();
    return this.#tabs.listen(({ threadId, runId, listOnly }, isOwn) => {
      const isNews = threadId === this.threadId && !isOwn && !listOnly && (!runId || runId !== this.#exchanges.runId);
      if (isNews && this.#exchanges.isHosted) this.refresh();
    });
  }

  /** Keeps messages in the order they were written, though the files of one take time to read. */
  #withMessage(
    content: Content,
    options: SendOptions | undefined,
    take: (message: UserMessage) => void,
  ): Promise<void> {
    const message = userMessage(content, options);
    this.#isStale ||= this.#endpoint.history === undefined && !this.#isWorking;
    if (!this.#reading && !(message instanceof Promise)) {
      take(message);
      return this.#atRest();
    }
    const reading = Promise.all([message, this.#reading])
      .then(([read]) => take(read))
      .catch((error) => {
        this.#model.error = new AgUiError('ERR_ATTACHMENT_UNREADABLE', `An attachment could not be read: ${error}`);
      });
    this.#reading = reading;
    return reading.then(() => {
      if (this.#reading === reading) this.#reading = undefined;
      return this.#atRest();
    });
  }

  #command(task: Task): Promise<void> {
    // A second click on a button, while the first is being served, asks for nothing more.
    if (!this.#sending && this.#commands.length === 0) this.#commands.push(task);
    return this.#atRest();
  }

  #atRest(): Promise<void> {
    return new Promise((resolve) => {
      this.#whenAtRest.push(resolve);
      this.#work();
    });
  }

  #work(): void {
    if (this.#isWorking) this.#publisher.now();
    else void this.#drain();
  }

  async #drain(): Promise<void> {
    this.#isWorking = true;
    for (let task = this.#nextTask(); task; task = this.#nextTask()) {
      const working = task();
      this.#publisher.now();
      await working;
    }
    this.#isWorking = false;
    for (const resolve of this.#whenAccepted.splice(0)) resolve();
    if (!this.#isClosed && !this.#stopping) this.#calls.reconcile();
    this.#publisher.now();
    if (!this.#isWorking && !this.#calls.isHandling) for (const resolve of this.#whenAtRest.splice(0)) resolve();
  }

  #nextTask(): Task | undefined {
    if (this.#isClosed) return undefined;
    if (this.#isStale) return () => this.#load();
    if (this.#stopping) return undefined;
    if (this.#commands.length > 0) return this.#commands.shift();
    if (this.#outbox.queued.length > 0) this.#calls.reconcile();
    const request = this.#outbox.next(this.#exchanges.isHosted);
    return request && (() => this.#run(request));
  }

  async #load(): Promise<void> {
    this.#isStale = false;
    const { error } = this.#model;
    if (this.#endpoint.history !== 'page') await this.#exchanges.load();
    this.#isLoading = false;
    // What did not get through is still to be retried.
    if (this.#outbox.unsent) this.#model.error ??= error;
  }

  async #run(request: RunRequest): Promise<void> {
    const model = this.#model;
    const { interrupts } = model.open;
    this.#sending = this.#outbox.unsent = request;
    this.#lastAnswers = request.resume ?? [];
    model.error = undefined;
    for (let tries = 0; ; tries++) {
      await this.#exchanges.run(request);
      const isBusy = this.#exchanges.isHosted && (model.error as AgUiError | undefined)?.code === 'ERR_CONCURRENT_RUN';
      if (!isBusy || this.#stopping) break;
      // Another tab has the thread. Follow its run, and go after it.
      if (request.isAccepted) this.#isStale = true;
      if (request.isAccepted || tries === BUSY_RETRIES) break;
      await this.#exchanges.load();
    }
    this.#sending = undefined;
    const { error } = model as { error?: AgUiError };
    if (!request.isAccepted) model.open.setAnswers([]);
    else if (error && !this.#exchanges.isHosted && !model.progress.outcome) {
      // As far as the protocol says, a plain server still has these open.
      model.open.setInterrupts(interrupts.filter(({ toolCallId }) => !toolCallId || model.unansweredCall(toolCallId)));
    }
    if (error?.code === 'ERR_STATE_REFUSED' || error?.code === 'ERR_STATE_NOT_CARRIED') {
      model.stateEdits = [];
      this.#isStale = true;
    }
    if (this.#exchanges.isHosted) this.#tabs.announce({ threadId: this.threadId, listOnly: true });
    for (const resolve of this.#whenAccepted.splice(0)) resolve();
  }

  #rerun(keepUpTo: Parameters<typeof upToLast>[1]): Promise<void> | undefined {
    const { transcript, open } = this.#model;
    const { isHosted } = this.#exchanges;
    if (!transcript.messages.some(({ role }) => role === 'user')) return undefined;
    if (this.#outbox.unsent) return this.#run(this.#outbox.unsent);
    if (open.interrupts.length > 0) {
      for (const entry of this.#model.error ? this.#lastAnswers : []) void this.answer(entry);
      return undefined;
    }
    if (!isHosted) {
      transcript.setMessages(upToLast(transcript.messages, keepUpTo));
      open.clear();
    }
    return this.#run(this.#outbox.newTurn({ regenerate: true }, isHosted));
  }

  #replace(messageId: string, message: UserMessage, keepsAttachments: boolean): Promise<void> | undefined {
    const { transcript } = this.#model;
    const at = transcript.messages.findIndex(({ id, role }) => id === messageId && role === 'user');
    const old = transcript.messages[at]?.content;
    if (at < 0) {
      this.#model.error = new AgUiError(
        'ERR_MESSAGE_NOT_FOUND',
        '`edit` takes the id of a user message in this thread.',
      );
      return undefined;
    }
    const attached = keepsAttachments && Array.isArray(old) ? old.filter(({ type }) => type !== 'text') : [];
    const { content } = message;
    const edited: UserMessage =
      typeof content === 'string' && attached.length > 0
        ? { ...message, content: [{ type: 'text', text: content }, ...attached] }
        : message;
    const { unsent } = this.#outbox;
    const replaces = unsent?.messages?.some(({ id }) => id === messageId) ? unsent.replaces : messageId;
    this.#outbox.unsent = undefined;
    this.#calls.abort();
    this.#outbox.dismiss();
    transcript.setMessages(transcript.messages.slice(0, at));
    return this.#run(this.#outbox.newTurn({ messages: [edited], replaces }, this.#exchanges.isHosted));
  }

  async #stop(): Promise<void> {
    const model = this.#model;
    const { status } = this.getSnapshot();
    if (status === 'idle') return;
    if (status === 'loading') this.#outbox.queued = [];
    this.#calls.abort();
    this.#exchanges.isStopping = true;
    if (!this.#exchanges.isHosted) {
      if (!this.#isLoading) this.#exchanges.abort();
      this.#outbox.dismiss();
      if (status !== 'error') model.progress = { ...model.progress, outcome: 'cancelled' };
      return;
    }
    if (this.#sending && !this.#sending.isAccepted)
      await new Promise<void>((resolve) => this.#whenAccepted.push(resolve));
    const wasListening = this.#exchanges.isRunOpen;
    try {
      await this.#endpoint.operate({ op: 'stop', threadId: this.threadId });
      this.#calls.replies.clear();
      this.#tabs.announce({ threadId: this.threadId });
      await this.#atRest();
      this.#isStale ||= !wasListening || model.progress.outcome !== 'cancelled';
    } catch (thrown) {
      const error = errorOf(thrown);
      if (error.code !== 'ERR_THREAD_NOT_FOUND') model.error = error;
    }
  }

  async #claim(callId: string, idempotent: boolean | undefined): Promise<ClaimVerdict | undefined> {
    if (!this.#calls.unanswered.some(({ id }) => id === callId)) return 'answered';
    if (!this.#exchanges.isHosted) return 'granted';
    const verdict = await this.#endpoint
      .operate<{ verdict: ClaimVerdict }>({ op: 'claim', threadId: this.threadId, callId, idempotent })
      .then(
        (reply) => reply.verdict,
        (thrown) => {
          const error = errorOf(thrown);
          if (error.code === 'ERR_CONCURRENT_RUN') return 'answered' as const;
          this.#model.error = error;
          return undefined;
        },
      );
    if (verdict === undefined || verdict === 'answered') this.#model.open.forget(callId);
    if (verdict === 'answered') this.#isStale = true;
    return verdict;
  }

  async #deliver(reply: ToolReply): Promise<void> {
    this.#calls.replies.set(reply.toolCallId, reply);
    this.#model.showReply(reply);
    if (this.#calls.unanswered.length === 0) {
      const accepted = new Promise<void>((resolve) => this.#whenAccepted.push(resolve));
      this.#work();
      return accepted;
    }
    this.#publisher.now();
    if (!this.#exchanges.isHosted) return;
    // The others may take a person's time, and a reload in between must not lose this one.
    const stored = await this.#endpoint
      .operate<{ pendingCallIds: string[] }>({ op: 'reply', threadId: this.threadId, message: reply })
      .catch(() => undefined);
    if (!stored) return;
    for (const { id } of this.#calls.unanswered) if (!stored.pendingCallIds.includes(id)) this.#model.open.forget(id);
    if (stored.pendingCallIds.length > 0) this.#tabs.announce({ threadId: this.threadId });
  }

  #onEvent(event: StreamEvent): void {
    const { type } = event;
    if (type === 'CUSTOM') for (const listener of this.#customListeners) callListener(listener, event);
    if (type === 'MESSAGES_SNAPSHOT') {
      this.#isLoading = false;
      this.#model.showUnsent(this.#outbox.unsent?.messages ?? []);
    }
    const isFirstToken = this.#awaitsFirstToken && type.endsWith('_CONTENT');
    if (isFirstToken || type.endsWith('MESSAGE_START')) this.#awaitsFirstToken = !isFirstToken;
    if (isFirstToken || type === 'RUN_FINISHED') this.#publisher.soon();
    else this.#publisher.later();
  }
}
