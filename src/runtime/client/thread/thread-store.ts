import type { Context } from '@ag-ui/core';
import { METADATA_KEY, type ToolReply } from '../../shared/wire.js';
import type { Backend, BackendThread } from '../backends/backend.js';
import { probingBackend } from '../backends/probing.js';
import type { Endpoint } from '../endpoint.js';
import { faultOf } from '../errors.js';
import { FrontendTools } from '../frontend-tools/frontend-tools.js';
import { ToolRegistry } from '../frontend-tools/registry.js';
import { callListener, Publisher } from '../publisher.js';
import type { StreamEvent } from '../stream/stream-event.js';
import type { Tabs } from '../tabs.js';
import type { CustomEvent, ThreadSnapshot, ThreadStatus } from '../types.js';
import { isStopping, shownError, statusOf, unansweredCalls } from './overlay.js';
import { Silence } from './silence.js';
import { snapshotMaker } from './snapshot.js';
import { type Action, type Command, commandsOf, type Input, initialState, type ThreadState } from './state.js';
import { step } from './step.js';
import { TabSync } from './tab-sync.js';

/** Holds one thread's state. It steps that with each input, and then lets the backend, the tools and listeners act. */
export class ThreadStore implements BackendThread {
  readonly threadId: string;
  readonly endpoint: Endpoint;
  readonly registry: ToolRegistry;
  readonly tools: FrontendTools;
  readonly publisher: Publisher<ThreadSnapshot>;
  readonly contexts = new Set<() => readonly Context[] | undefined>();
  readonly customListeners = new Set<(event: CustomEvent) => void>();
  state: ThreadState;
  readonly #clientTools: ToolRegistry;
  readonly #backend: Backend;
  readonly #tabSync: TabSync;
  readonly #silence: Silence;
  readonly #waiting = new Set<{ isOver(): boolean; resolve(): void }>();
  /** An input that comes while the backend is acting makes it look again afterwards. */
  #effects: 'idle' | 'running' | 'running-again' = 'idle';
  #awaitsFirstToken = false;
  #stopWatchingForTools: (() => void) | undefined;

  constructor(endpoint: Endpoint, tabs: Tabs, clientTools: ToolRegistry, threadId: string) {
    this.threadId = threadId;
    this.endpoint = endpoint;
    this.state = initialState(endpoint.history === 'page');
    this.#backend = probingBackend(this);
    this.#tabSync = new TabSync(this, tabs);
    this.#clientTools = clientTools;
    this.registry = new ToolRegistry(clientTools);
    this.tools = new FrontendTools({
      threadId,
      endpoint,
      registry: this.registry,
      // Our host also serves pages that keep their own history, and recordings of it are replayed.
      isCheckedByHost: (callId) =>
        endpoint.history === 'host' || this.state.confirmed.transcript.callOf(callId)?.metadata?.[METADATA_KEY],
      claim: (callId, idempotent) => this.#backend.claim(callId, idempotent),
      deliver: (reply) => this.#deliver(reply),
      onChange: this.dispatch,
    });
    this.#silence = new Silence(endpoint.timers, () => this.publisher.now());
    const makeSnapshot = snapshotMaker(this.tools, this.#silence);
    this.publisher = new Publisher(
      () => makeSnapshot(this.state),
      () => {
        const stopWatching = this.#tabSync.watch();
        this.dispatch();
        return stopWatching;
      },
      endpoint.timers,
    );
  }

  /** The status as of the last input. The snapshot's may be a batch behind. */
  get status(): ThreadStatus {
    return statusOf(this.state, this.tools);
  }

  /** Nobody is using it, and a host has all that it holds. */
  get isDisposable(): boolean {
    const isUsed =
      this.publisher.isWatched || !this.registry.isEmpty || this.contexts.size + this.customListeners.size > 0;
    return !isUsed && this.state.pending.length === 0 && this.state.link.phase !== 'open';
  }

  readonly offered = () => ({
    tools: this.registry.declared,
    context: [...this.contexts].flatMap((read) => read() ?? []),
  });

  /** With no input, it only lets everything act on the state as it is. */
  readonly dispatch = (...inputs: Input[]): void => this.dispatchAll(inputs);

  dispatchAll(inputs: readonly Input[]): void {
    const { transcript } = this.state.confirmed;
    // A stream that is picked up tells its run again. Only what that adds to the messages is news from the agent.
    const isRetold = inputs.some((input) => input.type === 'update' && input.update.keep !== undefined);
    const before = isRetold && transcript.messages;
    let events = 0;
    for (const input of inputs) {
      this.state = step(this.state, input);
      if (input.type === 'event') {
        events++;
        this.#onEvent(input.event);
      } else {
        if (input.type === 'update' && input.update.status) this.tools.forgetDeclined();
        this.#tabSync.onInput(input);
      }
    }
    if (isRetold ? before !== transcript.messages : events > 0) this.#silence.hear();
    if (events === 0 || events < inputs.length) this.#runEffects();
  }

  /** As `dispatch`, and the snapshot shows the outcome when this returns. */
  dispatchNow(...inputs: Input[]): void {
    this.dispatchAll(inputs);
    this.publisher.now();
  }

  act(action: Action): void {
    this.dispatchNow({ type: 'act', id: this.endpoint.newId(), action });
  }

  /** Resolves when there is nothing more to do without a person. */
  untilRest(): Promise<void> {
    return this.#until(() => {
      const { link, confirmed } = this.state;
      const { status } = this;
      // Our host keeps a stream open through a question, if other work of the run goes on.
      const isHeardOut = link.phase !== 'open' || (status === 'waiting' && confirmed.cursor !== undefined);
      return isHeardOut && status !== 'running' && status !== 'loading';
    });
  }

  untilLoaded(): Promise<void> {
    return this.#until(() => this.state.confirmed.activity !== 'loading' || this.state.link.phase === 'closed');
  }

  /** For `close` and a delete. */
  disconnect(input: Input): void {
    this.state = step(this.state, input);
    this.#tabSync.onInput(input);
    this.#backend.disconnect();
    this.dispatch();
  }

  #deliver(reply: ToolReply): Promise<void> {
    this.act({ kind: 'result', reply });
    const isLeaving = ({ reply: { id }, status }: Command<'result'>) =>
      id === reply.id && (status === 'ready' || status === 'sent');
    return this.#until(
      () => !commandsOf(this.state.pending, 'result').some(isLeaving) || this.state.link.phase === 'closed',
    );
  }

  #until(isOver: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      this.#waiting.add({ isOver, resolve });
      this.dispatch();
    });
  }

  #runEffects(): void {
    if (this.#effects !== 'idle') {
      this.#effects = 'running-again';
      return;
    }
    do {
      this.#effects = 'running';
      try {
        this.#backend.advance();
        if (!this.#backend.isAsking()) this.tools.handleOnly(this.#callsToHandle());
        this.#watchForTools();
      } catch (thrown) {
        this.state = step(this.state, { type: 'crashed', error: faultOf(thrown) });
        this.#backend.disconnect();
        break;
      }
    } while ((this.#effects as string) === 'running-again');
    this.#effects = 'idle';

    const isRunning = this.status === 'running';
    this.#silence.setWaiting(isRunning && !this.tools.isHandling());
    const over = [...this.#waiting].filter(({ isOver }) => isOver());
    for (const waiter of over) this.#waiting.delete(waiter);
    // Within a run changes are batched, so a card whose answer is turned down at once never leaves the screen.
    const { status, error } = this.publisher.snapshot;
    const staysRunning = isRunning && status === 'running' && shownError(this.state) === error;
    if (over.length > 0) this.publisher.now();
    else if (staysRunning) this.publisher.later();
    else this.publisher.soon();
    for (const { resolve } of over) resolve();
  }

  /**
   * A client's tools watch each thread that has work under way, as a component would. So the thread stays in memory, and
   * catches up after a broken connection, though nobody shows it.
   */
  #watchForTools(): void {
    const { link, confirmed } = this.state;
    const isAtRest = link.phase === 'closed' || (link.phase === 'idle' && !this.tools.isHandling());
    const hasWork = !isAtRest && confirmed.activity !== 'idle' && confirmed.activity !== 'loading';
    if (hasWork && !this.#clientTools.isEmpty) this.#stopWatchingForTools ??= this.publisher.subscribe(() => {});
    else {
      this.#stopWatchingForTools?.();
      this.#stopWatchingForTools = undefined;
    }
  }

  #callsToHandle() {
    const { link, pending } = this.state;
    if (isStopping(this.state) || link.phase === 'closed' || link.phase === 'deleting') return [];
    // A call whose reply has been refused waits for the person to retry.
    const replied = commandsOf(pending, 'result').map(({ reply }) => reply.toolCallId);
    return unansweredCalls(this.state, this.tools).filter(({ id }) => !replied.includes(id));
  }

  #onEvent(event: StreamEvent): void {
    const { type } = event;
    if (type === 'CUSTOM') for (const listener of this.customListeners) callListener(listener, event);
    const isFirstToken = this.#awaitsFirstToken && type.endsWith('_CONTENT');
    if (isFirstToken || type.endsWith('MESSAGE_START')) this.#awaitsFirstToken = !isFirstToken;
    if (isFirstToken || type === 'RUN_FINISHED') this.publisher.soon();
    else this.publisher.later();
  }
}
