import type { ContentPart, Context, ResumeEntry, UserMessage } from '@ag-ui/core';
import { isString } from '../../shared/json.js';
import { ThreadAttachments } from '../attachments.js';
import { Endpoint } from '../endpoint.js';
import { AgUiError, faultOf } from '../errors.js';
import { hasBlob, userContent, withFileParts } from '../file-parts.js';
import { ToolRegistry } from '../frontend-tools/registry.js';
import { checkedAnswer, gatedCall } from '../interrupts.js';
import { toolReply } from '../messages.js';
import type { Tabs } from '../tabs.js';
import type {
  AgUiThread,
  AttachmentPart,
  CustomEvent,
  FrontendToolRegistration,
  SendOptions,
  ThreadOptions,
  ThreadSnapshot,
} from '../types.js';
import { isStopping, messagesOf, sharedStateOf, unansweredCalls, unansweredInterrupts } from './overlay.js';
import { isStalled } from './pending.js';
import { type Action, type Confirmed, commandsOf } from './state.js';
import { stateEdit } from './state-edit.js';
import { step } from './step.js';
import { ThreadStore } from './thread-store.js';

type Content = string | readonly ContentPart[];

/** One thread as an app sees it. It turns what a person does into actions. */
export class ThreadClient implements AgUiThread {
  readonly threadId: string;
  readonly store: ThreadStore;
  readonly #tabs: Tabs;
  readonly #attachments: ThreadAttachments;
  /** The thread as a server rendered it, whatever has happened here before the page hydrates. */
  #untouched: ThreadClient | undefined;
  #readingFiles: Promise<unknown> | undefined;

  constructor(endpoint: Endpoint, tabs: Tabs, threadId: string, clientTools = new ToolRegistry()) {
    this.threadId = threadId;
    this.store = new ThreadStore(endpoint, tabs, clientTools, threadId);
    this.#tabs = tabs;
    this.#attachments = new ThreadAttachments(endpoint, threadId, () => {
      const { transcript, queued } = this.store.state.confirmed;
      return [...transcript.messages, ...queued];
    });
  }

  /** It may be called during a render, so it makes no request and calls no listener. */
  adopt(options: ThreadOptions): this {
    const { store } = this;
    const next = step(store.state, { type: 'initial', options });
    if (next === store.state) return this;
    store.state = next;
    this.#untouched = undefined;
    store.publisher.restart();
    return this;
  }

  readonly getSnapshot = (): ThreadSnapshot => this.store.publisher.snapshot;
  readonly getServerSnapshot = (): ThreadSnapshot => {
    const { endpoint, state } = this.store;
    this.#untouched ??= new ThreadClient(new Endpoint(endpoint.options), this.#tabs, this.threadId).adopt(
      state.confirmed.initial,
    );
    return this.#untouched.getSnapshot();
  };
  readonly subscribe = (listener: () => void): (() => void) => this.store.publisher.subscribe(listener);

  readonly send = (content: Content, options?: SendOptions): Promise<void> => {
    const { state, tools } = this.store;
    const calls = unansweredCalls(state, tools).filter(({ id }) => !tools.isHandling(id));
    const dismisses = [...unansweredInterrupts(state), ...calls].map(({ id }) => id);
    return this.#withMessage(content, options, (message) => ({ kind: 'message', message, dismisses }));
  };

  readonly edit = (messageId: string, content: Content, options?: SendOptions): Promise<void> =>
    this.#withMessage(content, options, (message) => {
      const { state } = this.store;
      const old = messagesOf(state, state.pending).find(({ id, role }) => id === messageId && role === 'user')?.content;
      if (!old) throw new AgUiError('ERR_MESSAGE_NOT_FOUND', '`edit` takes the id of a user message in this thread.');
      const kept = !options?.attachments && Array.isArray(old) ? old.filter(({ type }) => type !== 'text') : [];
      const text = message.content;
      const parts: UserMessage['content'] =
        isString(text) && kept.length > 0 ? [{ type: 'text', text }, ...kept] : text;
      return { kind: 'edit', message: { ...message, content: parts }, replaces: messageId };
    });

  readonly withdraw = (messageId: string): Promise<void> =>
    this.#perform(() => {
      const unsent = commandsOf(this.store.state.pending, 'message').map(({ message }) => message);
      const waiting = [...unsent, ...this.getSnapshot().queued];
      if (waiting.some(({ id }) => id === messageId)) return { kind: 'withdraw', messageId };
      throw new AgUiError('ERR_MESSAGE_NOT_QUEUED', '`withdraw` takes the id of a message that is still queued.');
    });

  readonly regenerate = (): Promise<void> =>
    this.#again(({ interrupts, transcript }) => {
      const canAnswerAgain = interrupts.length === 0 && transcript.messages.some(({ role }) => role === 'user');
      return canAnswerAgain ? { kind: 'regenerate' } : undefined;
    });

  readonly retry = (): Promise<void> =>
    this.#again(({ failure, activity }) => {
      if (failure || activity === 'interrupted') return { kind: 'retry' };
      return void this.store.dispatch({ type: 'fault', error: undefined }, { type: 'news' });
    });

  readonly stop = (): Promise<void> =>
    this.#perform(() => (isStopping(this.store.state) || this.store.status === 'idle' ? undefined : { kind: 'stop' }));

  readonly setState = (next: unknown): void => {
    const { state } = this.store;
    this.store.act({ kind: 'state', edit: stateEdit(next, sharedStateOf(state, state.pending)) });
  };

  readonly answer = (given: ResumeEntry): Promise<void> =>
    this.#perform(() => {
      const interrupt = unansweredInterrupts(this.store.state).find(({ id }) => id === given.interruptId);
      if (!interrupt) return undefined;
      const entry = { ...given, payload: given.payload ?? undefined };
      const args = gatedCall(interrupt, this.getSnapshot().toolCalls)?.args;
      return { kind: 'answer', ...checkedAnswer(entry, interrupt, args) };
    });

  readonly respond = (callId: string, result: unknown): Promise<void> => {
    const { tools, endpoint } = this.store;
    const respond = (read: unknown) => this.respond(callId, read);
    if (hasBlob(result)) return withFileParts(result, endpoint.fileLimits).then(respond, respond);
    return this.#perform(() => {
      const { state } = this.store;
      const isOpen = unansweredCalls(state, tools).some(({ id }) => id === callId);
      return isOpen ? { kind: 'result', reply: toolReply(endpoint.newId(), callId, result) } : undefined;
    });
  };

  readonly readAttachment = (part: AttachmentPart): Promise<Blob> => this.#attachments.read(part);

  registerTool(tool: FrontendToolRegistration): () => void {
    const unregister = this.store.registry.register(tool);
    this.store.dispatchNow();
    return () => {
      unregister();
      this.store.publisher.soon();
    };
  }

  provideContext(read: () => readonly Context[] | undefined): () => void {
    this.store.contexts.add(read);
    return () => this.store.contexts.delete(read);
  }

  onCustomEvent(listener: (event: CustomEvent) => void): () => void {
    this.store.customListeners.add(listener);
    return () => this.store.customListeners.delete(listener);
  }

  /** For `retry` and `regenerate`. If a command has stalled, either sends that again in place of what `decide` gives. */
  #again(decide: (confirmed: Confirmed) => Action | undefined): Promise<void> {
    return this.#perform(() => {
      const { status, state, dispatch } = this.store;
      // A second click on a button, while the first is being served, asks for nothing more.
      if (status === 'running' || status === 'loading') return undefined;
      return state.pending.some(isStalled) ? void dispatch({ type: 'resend' }) : decide(state.confirmed);
    });
  }

  /** Nothing that `decide` throws gets past this: it lands in the snapshot. */
  #perform(decide: () => Action | undefined): Promise<void> {
    const { store } = this;
    try {
      const action = decide();
      if (action) store.act(action);
    } catch (thrown) {
      store.dispatch({ type: 'fault', error: faultOf(thrown) });
    }
    return store.untilRest();
  }

  async #read(content: Content, options: SendOptions | undefined): Promise<UserMessage['content']> {
    const { store } = this;
    // An input's list of files may be emptied as soon as `send` returns.
    const attachments = [...(options?.attachments ?? [])];
    // The reply that loads a thread brings its host's limits.
    if (attachments.length > 0) await store.untilLoaded();
    return userContent(content, attachments, store.endpoint.fileLimits);
  }

  /** Keeps messages in the order they were written, though the files of one take time to read. */
  async #withMessage(
    content: Content,
    options: SendOptions | undefined,
    decide: (message: UserMessage) => Extract<Action, { message: unknown }>,
  ): Promise<void> {
    const perform = (read: () => UserMessage['content']) =>
      this.#perform(() => {
        const parts = read();
        if (parts.length === 0) return undefined;
        const action = decide({ id: this.store.endpoint.newId(), role: 'user', content: parts });
        this.#attachments.remember(action.message);
        return action;
      });
    if (!this.#readingFiles && !options?.attachments)
      return perform(() => (isString(content) ? content : [...content]));

    const reading = Promise.allSettled([this.#read(content, options), this.#readingFiles]).then(([read]) => {
      if (this.#readingFiles === reading) this.#readingFiles = undefined;
      const settled = perform(() => {
        if (read.status === 'fulfilled') return read.value;
        if (read.reason instanceof AgUiError) throw read.reason;
        throw new AgUiError('ERR_ATTACHMENT_UNREADABLE', `An attachment could not be read: ${read.reason}`);
      });
      return { settled };
    });
    this.#readingFiles = reading;
    await (await reading).settled;
  }
}
