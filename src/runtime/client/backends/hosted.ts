import { sleep, within } from '../../shared/waiting.js';
import type { ClaimVerdict, ThreadOperation } from '../../shared/wire.js';
import { jsonReply } from '../endpoint.js';
import { AgUiError, discard, errorOf, interrupted, isBroken } from '../errors.js';
import { RETRY_DELAYS_MS, withRetries } from '../retry.js';
import { readRun } from '../stream/read-run.js';
import { type Command, type Input, isUnsent } from '../thread/state.js';
import { type Backend, type BackendThread, failureOf } from './backend.js';
import { inputOf, operationOf, stateEditsFor } from './hosted-requests.js';
import { hostedInputs } from './hosted-stream.js';

/** A stream that lasted this long has made headway, and the count of attempts starts again. */
const HEADWAY_MS = 10_000;
/** How long a stop waits for the command before it, and then for the stream to bring the run's ending. */
const STOP_DELAY_MS = 1000;
/** Longer than a host takes to stop a run that another process holds. */
const STOP_TIMEOUT_MS = 10_000;

interface Receipt {
  readonly notices?: readonly { readonly name: string; readonly value: unknown }[];
}

/** A stream that is open, and those that take its place when it is cut. */
interface Connection {
  readonly controller: AbortController;
  /** The command that it carries, until the host has that. */
  command?: Command | undefined;
  /** The page has started the run or has seen it at work, so it goes on with the run if its host dies. */
  continuesRun: boolean;
}

/** For a host that keeps the thread: commands go in one at a time, and one stream brings back what they did. */
export class HostedBackend implements Backend {
  readonly #thread: BackendThread;
  #connection: Connection | undefined;
  /** The times at which this page has lately gone on with a run by itself. */
  #continuedAt: number[] = [];
  /** The most messages that the run has had when its host died, and how often it has died without adding one. */
  #deaths = { messages: 0, count: 0 };
  #waitingStop: string | undefined;

  constructor(thread: BackendThread) {
    this.#thread = thread;
  }

  advance(): void {
    const { confirmed, pending, link } = this.#thread.state;
    if (link.phase === 'closed' || link.phase === 'deleting') return;
    const next = confirmed.activity === 'loading' ? undefined : pending.find(isUnsent);
    const isStored = link.phase === 'open' && pending.some(({ status }) => status === 'stored');
    // Until the first message has made the thread, the next cannot name it.
    const mustWait =
      pending.some(({ status }) => status === 'sent') || (isStored && !confirmed.cursor && next?.kind !== 'stop');
    if (next && mustWait) this.#hurryStop();
    else if (next) {
      const hasLiveStream = isStored || (link.phase === 'open' && confirmed.activity === 'running');
      void (hasLiveStream || operationOf(this.#thread, next) ? this.#post(next) : this.connect(next));
    }
    if (this.#thread.state.link.phase === 'behind') void this.connect();
  }

  async claim(callId: string, idempotent: boolean | undefined): Promise<ClaimVerdict> {
    const { threadId, endpoint, state } = this.#thread;
    const creation = state.confirmed.cursor?.creation;
    const claim: ThreadOperation = { op: 'claim', threadId, callId, idempotent, id: endpoint.newId(), creation };
    try {
      const { verdict } = await withRetries(endpoint.timers, () => endpoint.operate<{ verdict: ClaimVerdict }>(claim));
      if (verdict !== 'answered') return verdict;
    } catch (thrown) {
      const error = errorOf(thrown);
      if (error.code !== 'ERR_THREAD_NOT_FOUND') {
        this.disconnect();
        this.#thread.dispatch({ type: 'broke', error });
        return 'answered';
      }
    }
    this.#thread.dispatch({ type: 'news' });
    return 'answered';
  }

  disconnect(): void {
    const { controller, command } = this.#connection ?? {};
    this.#connection = undefined;
    controller?.abort();
    if (command) this.#thread.dispatch(failureOf(this.#thread, command.id, interrupted()));
  }

  /** Opens a stream in place of any other, with a command or with the reply to a request that is already made. */
  async connect(command?: Command, reply?: Response): Promise<void> {
    const thread = this.#thread;
    const { timers } = thread.endpoint;
    this.disconnect();
    const connection: Connection = { controller: new AbortController(), command, continuesRun: false };
    const { signal } = connection.controller;
    this.#connection = connection;
    const edits = command ? stateEditsFor(thread.state, command) : [];
    const wasBroken = thread.state.error !== undefined && !command;
    thread.dispatch({ type: 'opened' }, ...(command ? [sent(command, edits)] : []));

    for (let attempt = 0; ; attempt++) {
      const startedAt = Date.now();
      const error = await this.#readResponse(connection, edits, attempt === 0 ? reply : undefined).then(
        () => undefined,
        errorOf,
      );
      if (signal.aborted || !error) return;
      if (Date.now() - startedAt > HEADWAY_MS) attempt = 0;
      // Catching up in the background has pauses of its own. A gateway answers for a host that it has just cut off.
      const mayMend = connection.continuesRun
        ? isBroken(error) || Number(error.status) > 501
        : isBroken(error) && !wasBroken;
      const delayMs = mayMend ? RETRY_DELAYS_MS[attempt] : undefined;
      if (delayMs === undefined) return this.#giveUp(connection, error);
      await sleep(delayMs, signal, timers);
      if (signal.aborted) return;
    }
  }

  async #readResponse(connection: Connection, edits: readonly Command[], reply: Response | undefined): Promise<void> {
    const thread = this.#thread;
    const { threadId, endpoint } = thread;
    const { command, controller } = connection;
    const { signal } = controller;
    const from = thread.state.confirmed.cursor;
    const covered = thread.state.pending.filter(
      ({ status, requestId }) => status === 'stored' || (command && requestId === command.id),
    );
    const response =
      reply ??
      (await (command
        ? endpoint.post(() => inputOf(thread, command, edits, { from }), signal)
        : endpoint.request({ op: 'follow', threadId, from }, signal)));
    if (signal.aborted) return discard(response);
    if (command && response.ok && response.headers.get('content-type')?.includes('event-stream')) {
      connection.command = undefined;
      connection.continuesRun = true;
      thread.dispatch({ type: 'stored', requestId: command.id });
    }

    const onEvent = hostedInputs((inputs) => this.#take(connection, inputs));
    await readRun(response, onEvent, signal, endpoint.timers);
    if (signal.aborted) return;
    const { activity, failure } = thread.state.confirmed;
    // The host says so when another run follows, and then keeps the stream open.
    if (activity === 'running' && !failure) throw interrupted();
    this.#connection = undefined;
    thread.dispatch({ type: 'ended', covered: covered.map(({ id }) => id) });
  }

  #take(connection: Connection, inputs: Input[]): void {
    const thread = this.#thread;
    const { transcript } = thread.state.confirmed;
    for (const input of inputs) {
      if (input.type !== 'update') continue;
      const { keep, status } = input.update;
      // The store has lost what the cursor stands for, as in a power cut.
      if (keep && !transcript.has(keep)) {
        this.disconnect();
        thread.dispatch({ type: 'lost-place' });
        return;
      }
      if (status?.isAlive && status.activity === 'running') connection.continuesRun = true;
      if (status?.cursor?.isExact && status.activity !== 'running') {
        connection.continuesRun = false;
        this.#deaths = { messages: 0, count: 0 };
      }
    }
    const ending = inputs.findLast((input) => input.type === 'event')?.event;
    const hasDied = ending?.type === 'RUN_ERROR' && /^ERR_(HOST_LOST|RUN_INTERRUPTED)$/.test(ending.code ?? '');
    if (hasDied && connection.continuesRun && this.#mayContinue()) {
      inputs.push({ type: 'act', id: thread.endpoint.newId(), action: { kind: 'retry' } });
    }
    thread.dispatchAll(inputs);
  }

  /** A run that kills its host each time is left for the person to retry. */
  #mayContinue(): boolean {
    const now = Date.now();
    this.#continuedAt = this.#continuedAt.filter((time) => now - time < HEADWAY_MS);
    const isStopping = this.#thread.state.pending.some(({ kind }) => kind === 'stop');
    // A step that takes longer than a serverless function may live would otherwise be paid for without end.
    const { length: messages } = this.#thread.state.confirmed.transcript.messages;
    if (messages > this.#deaths.messages) this.#deaths = { messages, count: 0 };
    const attempts = Math.max(this.#continuedAt.push(now), ++this.#deaths.count);
    return !isStopping && attempts <= RETRY_DELAYS_MS.length;
  }

  #giveUp({ command, continuesRun }: Connection, error: AgUiError): void {
    const failure = command && failureOf(this.#thread, command.id, error);
    this.#connection = undefined;
    // A refusal may mean that the page is behind.
    if (failure?.type === 'refused') this.#thread.dispatch(failure, { type: 'ended' }, { type: 'news' });
    else
      this.#thread.dispatch(...(failure ? [failure] : []), {
        type: 'broke',
        error: continuesRun && isBroken(error) ? interrupted() : error,
      });
  }

  /** Sends a command beside the stream. */
  async #post(command: Command): Promise<void> {
    const thread = this.#thread;
    const { endpoint } = thread;
    const operation = operationOf(thread, command);
    const edits = operation ? [] : stateEditsFor(thread.state, command);
    const requestId = command.id;
    thread.dispatch(sent(command, edits));
    const posting = withRetries(endpoint.timers, async (): Promise<Receipt> => {
      if (operation) return endpoint.operate(operation);
      return jsonReply(await endpoint.post(() => inputOf(thread, command, edits, undefined)));
    });
    try {
      const { notices = [] } = await (command.kind === 'stop' ? this.#awaitStop(posting, requestId) : posting);
      if (this.#connection && !operation) this.#connection.continuesRun = true;
      const events = notices.map((notice): Input => ({ type: 'event', event: { type: 'CUSTOM', ...notice } }));
      thread.dispatch(...events, { type: 'stored', requestId });
    } catch (thrown) {
      const failure = failureOf(thread, requestId, errorOf(thrown));
      thread.dispatch(failure, { type: 'news' });
    }
  }

  /** A stop must end the person's wait, even if the host or the stream has fallen silent. */
  async #awaitStop(posting: Promise<Receipt>, requestId: string): Promise<Receipt> {
    const thread = this.#thread;
    const { timers } = thread.endpoint;
    // There is nothing to stop in a thread that does not exist.
    const stopping = posting.catch((error) => (error.code === 'ERR_THREAD_NOT_FOUND' ? {} : Promise.reject(error)));
    const reply = await within(STOP_TIMEOUT_MS, stopping, timers);
    if (!reply) {
      const error = new AgUiError('ERR_NETWORK', 'The agent could not be reached: it did not answer a stop.');
      const unanswered = thread.state.pending.flatMap(
        (command) => (command.status === 'sent' && command.requestId) || [],
      );
      thread.dispatch(...unanswered.map((id) => failureOf(thread, id, error)));
      this.disconnect();
      thread.dispatch({ type: 'broke', error });
      return {};
    }
    const connection = this.#connection;
    if (!connection) return reply;
    timers.after(STOP_DELAY_MS, () => {
      const isStalled = connection === this.#connection && thread.state.pending.some(({ id }) => id === requestId);
      if (!connection.command && isStalled) void this.connect();
    });
    return reply;
  }

  /** A stop does not wait long for the command before it, which may be the very thing that hangs. */
  #hurryStop(): void {
    const findStop = () => this.#thread.state.pending.find((command) => command.kind === 'stop' && isUnsent(command));
    const id = findStop()?.id;
    if (!id || id === this.#waitingStop) return;
    this.#waitingStop = id;
    this.#thread.endpoint.timers.after(STOP_DELAY_MS, () => {
      const stop = findStop();
      if (stop?.id === id) void this.#post(stop);
    });
  }
}

function sent(command: Command, edits: readonly Command[]): Input {
  return { type: 'sent', requestId: command.id, ids: [command, ...edits].map(({ id }) => id) };
}
