import { sleep, within } from '../../shared/waiting.js';
import type { ClaimVerdict, ThreadOperation } from '../../shared/wire.js';
import { jsonReply } from '../endpoint.js';
import { AgUiError, discard, errorOf, interrupted, isBroken } from '../errors.js';
import { RETRY_DELAYS_MS, withRetries } from '../retry.js';
import { readRun } from '../stream/read-run.js';
import { type Command, type Input, isUnsent } from '../thread/state.js';
import { type BackendThread, failureOf } from './backend.js';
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
export function hostedBackend(thread: BackendThread) {
  const { threadId, endpoint, dispatch } = thread;
  const { timers } = endpoint;
  let current: Connection | undefined;
  /** The times at which this page has lately gone on with a run by itself. */
  let continuedAt: number[] = [];
  /** The most messages that the run has had when its host died, and how often it has died without adding one. */
  let deaths = { messages: 0, count: 0 };
  let waitingStop: string | undefined;

  function advance(): void {
    const { confirmed, pending, link } = thread.state;
    if (link.phase === 'closed' || link.phase === 'deleting') return;
    const next = confirmed.activity === 'loading' ? undefined : pending.find(isUnsent);
    const isStored = link.phase === 'open' && pending.some(({ status }) => status === 'stored');
    // Until the first message has made the thread, the next cannot name it.
    const mustWait =
      pending.some(({ status }) => status === 'sent') || (isStored && !confirmed.cursor && next?.kind !== 'stop');
    if (next && mustWait) hurryStop();
    else if (next) {
      const hasLiveStream = isStored || (link.phase === 'open' && confirmed.activity === 'running');
      void (hasLiveStream || operationOf(thread, next) ? post(next) : connect(next));
    }
    if (thread.state.link.phase === 'behind') void connect();
  }

  async function claim(callId: string, idempotent: boolean | undefined): Promise<ClaimVerdict> {
    const creation = thread.state.confirmed.cursor?.creation;
    const operation: ThreadOperation = { op: 'claim', threadId, callId, idempotent, id: endpoint.newId(), creation };
    try {
      const { verdict } = await withRetries(timers, () => endpoint.operate<{ verdict: ClaimVerdict }>(operation));
      if (verdict !== 'answered') return verdict;
    } catch (thrown) {
      const error = errorOf(thrown);
      if (error.code !== 'ERR_THREAD_NOT_FOUND') {
        disconnect();
        dispatch({ type: 'broke', error });
        return 'answered';
      }
    }
    dispatch({ type: 'news' });
    return 'answered';
  }

  function disconnect(): void {
    const { controller, command } = current ?? {};
    current = undefined;
    controller?.abort();
    if (command) dispatch(failureOf(thread, command.id, interrupted()));
  }

  /** Opens a stream in place of any other, with a command or with the reply to a request that is already made. */
  async function connect(command?: Command, reply?: Response): Promise<void> {
    disconnect();
    const connection: Connection = { controller: new AbortController(), command, continuesRun: false };
    const { signal } = connection.controller;
    current = connection;
    const edits = command ? stateEditsFor(thread.state, command) : [];
    const wasBroken = thread.state.error !== undefined && !command;
    dispatch({ type: 'opened' }, ...(command ? [sent(command, edits)] : []));

    for (let attempt = 0; ; attempt++) {
      const startedAt = Date.now();
      const error = await readResponse(connection, edits, attempt === 0 ? reply : undefined).then(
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
      if (delayMs === undefined) return giveUp(connection, error);
      await sleep(delayMs, signal, timers);
      if (signal.aborted) return;
    }
  }

  async function readResponse(
    connection: Connection,
    edits: readonly Command[],
    reply: Response | undefined,
  ): Promise<void> {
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
      dispatch({ type: 'stored', requestId: command.id });
    }

    const onEvent = hostedInputs((inputs) => take(connection, inputs));
    await readRun(response, onEvent, signal, timers);
    if (signal.aborted) return;
    const { activity, failure } = thread.state.confirmed;
    // The host says so when another run follows, and then keeps the stream open.
    if (activity === 'running' && !failure) throw interrupted();
    current = undefined;
    dispatch({ type: 'ended', covered: covered.map(({ id }) => id) });
  }

  function take(connection: Connection, inputs: Input[]): void {
    const { transcript } = thread.state.confirmed;
    for (const input of inputs) {
      if (input.type !== 'update') continue;
      const { keep, status } = input.update;
      // The store has lost what the cursor stands for, as in a power cut.
      if (keep && !transcript.has(keep)) {
        disconnect();
        dispatch({ type: 'lost-place' });
        return;
      }
      if (status?.isAlive && status.activity === 'running') connection.continuesRun = true;
      if (status?.cursor?.isExact && status.activity !== 'running') {
        connection.continuesRun = false;
        deaths = { messages: 0, count: 0 };
      }
    }
    const ending = inputs.findLast((input) => input.type === 'event')?.event;
    const hasDied = ending?.type === 'RUN_ERROR' && /^ERR_(HOST_LOST|RUN_INTERRUPTED)$/.test(ending.code ?? '');
    if (hasDied && connection.continuesRun && mayContinue()) {
      inputs.push({ type: 'act', id: endpoint.newId(), action: { kind: 'retry' } });
    }
    thread.dispatchAll(inputs);
  }

  /** A run that kills its host each time is left for the person to retry. */
  function mayContinue(): boolean {
    const now = Date.now();
    continuedAt = continuedAt.filter((time) => now - time < HEADWAY_MS);
    const isStopping = thread.state.pending.some(({ kind }) => kind === 'stop');
    // A step that takes longer than a serverless function may live would otherwise be paid for without end.
    const { length: messages } = thread.state.confirmed.transcript.messages;
    if (messages > deaths.messages) deaths = { messages, count: 0 };
    const attempts = Math.max(continuedAt.push(now), ++deaths.count);
    return !isStopping && attempts <= RETRY_DELAYS_MS.length;
  }

  function giveUp({ command, continuesRun }: Connection, error: AgUiError): void {
    const failure = command && failureOf(thread, command.id, error);
    current = undefined;
    // A refusal may mean that the page is behind.
    if (failure?.type === 'refused') dispatch(failure, { type: 'ended' }, { type: 'news' });
    else
      dispatch(...(failure ? [failure] : []), {
        type: 'broke',
        error: continuesRun && isBroken(error) ? interrupted() : error,
      });
  }

  /** Sends a command beside the stream. */
  async function post(command: Command): Promise<void> {
    const operation = operationOf(thread, command);
    const edits = operation ? [] : stateEditsFor(thread.state, command);
    const requestId = command.id;
    dispatch(sent(command, edits));
    const posting = withRetries(timers, async (): Promise<Receipt> => {
      if (operation) return endpoint.operate(operation);
      return jsonReply(await endpoint.post(() => inputOf(thread, command, edits, undefined)));
    });
    try {
      const { notices = [] } = await (command.kind === 'stop' ? awaitStop(posting, requestId) : posting);
      if (current && !operation) current.continuesRun = true;
      const events = notices.map((notice): Input => ({ type: 'event', event: { type: 'CUSTOM', ...notice } }));
      dispatch(...events, { type: 'stored', requestId });
    } catch (thrown) {
      const failure = failureOf(thread, requestId, errorOf(thrown));
      dispatch(failure, { type: 'news' });
    }
  }

  /** A stop must end the person's wait, even if the host or the stream has fallen silent. */
  async function awaitStop(posting: Promise<Receipt>, requestId: string): Promise<Receipt> {
    // There is nothing to stop in a thread that does not exist.
    const stopping = posting.catch((error) => (error.code === 'ERR_THREAD_NOT_FOUND' ? {} : Promise.reject(error)));
    const reply = await within(STOP_TIMEOUT_MS, stopping, timers);
    if (!reply) {
      const error = new AgUiError('ERR_NETWORK', 'The agent could not be reached: it did not answer a stop.');
      const unanswered = thread.state.pending.flatMap(
        (command) => (command.status === 'sent' && command.requestId) || [],
      );
      dispatch(...unanswered.map((id) => failureOf(thread, id, error)));
      disconnect();
      dispatch({ type: 'broke', error });
      return {};
    }
    const connection = current;
    if (!connection) return reply;
    timers.after(STOP_DELAY_MS, () => {
      const isStalled = connection === current && thread.state.pending.some(({ id }) => id === requestId);
      if (!connection.command && isStalled) void connect();
    });
    return reply;
  }

  /** A stop does not wait long for the command before it, which may be the very thing that hangs. */
  function hurryStop(): void {
    const findStop = () => thread.state.pending.find((command) => command.kind === 'stop' && isUnsent(command));
    const id = findStop()?.id;
    if (!id || id === waitingStop) return;
    waitingStop = id;
    timers.after(STOP_DELAY_MS, () => {
      const stop = findStop();
      if (stop?.id === id) void post(stop);
    });
  }

  return { advance, claim, disconnect, connect };
}

function sent(command: Command, edits: readonly Command[]): Input {
  return { type: 'sent', requestId: command.id, ids: [command, ...edits].map(({ id }) => id) };
}
