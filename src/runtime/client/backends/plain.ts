import type { Interrupt, Message, ResumeEntry, RunFinishedOutcome } from '@ag-ui/core';
import type { ClaimVerdict } from '../../shared/wire.js';
import { type AgUiError, errorOf } from '../errors.js';
import { checkInput } from '../stream/event-table.js';
import { readRun } from '../stream/read-run.js';
import type { EventOf, StreamEvent } from '../stream/stream-event.js';
import { answersOf, messagesOf, sharedStateOf } from '../thread/overlay.js';
import { type Command, commandsOf, type Input, isReply, isUnsent, statusUpdate } from '../thread/state.js';
import { type BackendThread, failureOf, runInput, stateToSend } from './backend.js';
import { plainCalls } from './plain-calls.js';
import { langGraphInterrupt } from './plain-langgraph.js';
import { type Due, plainQueue } from './plain-queue.js';
import { withHeldResults } from './plain-snapshot.js';

/** One request, and how far its reply has got. */
interface Run extends Due {
  readonly runId: string;
  readonly controller: AbortController;
  readonly messages: readonly Message[];
  /** The interrupts that it answers or cancels. */
  readonly interrupts: readonly Interrupt[];
  readonly resume: readonly ResumeEntry[];
  /** The interrupts that it has raised in LangGraph's way. */
  readonly raised: Interrupt[];
  /** `started` has said nothing yet that shows in the thread. */
  progress: 'unstarted' | 'started' | 'answering' | RunFinishedOutcome;
  /** It stays up, even if another run follows on the same stream. */
  failure?: AgUiError | undefined;
}

/**
 * For a server that keeps nothing. The page keeps the thread, so this does what our host does for the other backend:
 * it queues, gathers answers into one request, and says how the thread stands.
 */
export function plainBackend(thread: BackendThread) {
  const { threadId, endpoint, dispatch } = thread;
  const calls = plainCalls(thread);
  const queue = plainQueue(thread);
  /** Interrupts that a stop has dismissed, which the server learns of with the next request. */
  let dismissed: readonly Interrupt[] = [];
  let current: Run | undefined;
  /** The last run named its outcome, as .NET does, which runs its own open calls once the page has answered. */
  let finishesOwnCalls = false;

  function advance(): void {
    const { confirmed, pending, link } = thread.state;
    const stop = commandsOf(pending, 'stop').find(isUnsent);
    if (confirmed.activity === 'loading' || link.phase === 'behind') dispatch({ type: 'ended' });
    else if (stop) hangUp(stop);
    else {
      const due = !current && queue.next(openInterrupts().length > 0);
      const ids = commandsOf(pending, 'message').flatMap(({ id, status }) => (status === 'ready' ? id : []));
      if (due) void request(due);
      else if (ids.length > 0) dispatch({ type: 'queued', ids });
    }
  }

  async function claim(callId: string): Promise<ClaimVerdict> {
    calls.begin(callId);
    return 'granted';
  }

  function disconnect(): void {
    current?.controller.abort();
    current = undefined;
  }

  const openInterrupts = (): Interrupt[] => [...dismissed, ...thread.state.confirmed.interrupts];

  async function request({ commands, behind }: Due): Promise<void> {
    const { state } = thread;
    const interrupts = openInterrupts();
    const answerTo = ({ id }: Interrupt) => answersOf(state).find(({ interruptId }) => interruptId === id);
    const edits = commandsOf(state.pending, 'state').filter(({ status }) => status === 'deferred' && !behind.length);
    const run: Run = {
      runId: endpoint.newId(),
      controller: new AbortController(),
      commands: [...edits, ...commands],
      behind,
      messages: historyFor(commands, behind),
      interrupts,
      resume: interrupts.map((each) => answerTo(each) ?? { interruptId: each.id, status: 'cancelled' }),
      raised: [],
      progress: 'unstarted',
    };
    const { signal } = run.controller;
    current = run;
    // If the request fails, the commands that are behind it fail with it.
    const ids = [...run.commands, ...behind].map(({ id }) => id);
    dispatch({ type: 'opened' }, { type: 'sent', requestId: run.runId, ids });

    const input = () => ({
      ...checkInput({
        ...runInput(thread, run.runId),
        // Activity is for display only.
        messages: run.messages.filter(({ role }) => role !== 'activity'),
        resume: interrupts.length > 0 ? run.resume : undefined,
      }),
      state: stateToSend(thread.state, run.commands),
    });
    const thrown = await endpoint
      .post(input, signal)
      .then((response) => readRun(response, (event) => onEvent(run, event), signal, endpoint.timers))
      .then(() => undefined, errorOf);
    if (current !== run) return;
    current = undefined;
    dispatch(...endingOf(run, thrown ?? run.failure));
  }

  function historyFor(commands: readonly Command[], behind: readonly Command[]): readonly Message[] {
    const interrupts = openInterrupts();
    const last = commands.at(-1);
    const overlaid = messagesOf(thread.state, commands);
    if (!last || behind.length > 0 || 'message' in last) return calls.close(overlaid, interrupts);
    if (isReply(last)) return calls.close(overlaid, interrupts, interrupts.length > 0 || finishesOwnCalls);
    const isKept = ({ role }: Message) => role === 'user' || (last.kind === 'retry' && role === 'tool');
    return calls.close(overlaid.slice(0, overlaid.findLastIndex(isKept) + 1), interrupts);
  }

  function onEvent(run: Run, event: StreamEvent): void {
    const heard: Input = { type: 'event', event };
    if (event.type === 'TOOL_CALL_START') calls.announce(event.toolCallId);
    if (event.type === 'RUN_STARTED') {
      const accepted = run.progress === 'unstarted' ? accept(run) : [];
      // An answer stays until the run has ended, since its interrupt comes back if the run breaks off.
      const finished = run.commands.filter(({ kind }) => kind !== 'answer');
      run.progress = 'started';
      dispatch(...accepted, heard, statusUpdate({ activity: 'running', finished }));
    } else if (event.type === 'RUN_FINISHED') onFinish(run, event);
    else if (event.type === 'MESSAGES_SNAPSHOT') {
      const messages = withHeldResults(event.messages, thread.state.confirmed.transcript.messages);
      dispatch({ type: 'event', event: { ...event, messages } }, ...queue.recover(messages));
    } else dispatch(heard);

    if (run.progress === 'started' && !/^(RUN|STEP|CUSTOM|RAW)/.test(event.type)) run.progress = 'answering';
    if (event.type === 'CUSTOM' && event.name === 'on_interrupt') {
      run.raised.push(langGraphInterrupt(event, endpoint.newId));
    }
    if (event.type === 'RUN_ERROR') run.failure ??= thread.state.confirmed.failure;
  }

  function onFinish(run: Run, event: EventOf<'RUN_FINISHED'>): void {
    const raised = run.raised.splice(0);
    let { outcome = { type: 'success' } } = event;
    if (outcome.type === 'success' && raised.length > 0) outcome = { type: 'interrupt', interrupts: raised };
    if (outcome.type === 'interrupt' && run.progress === 'started') queue.doubt(run.commands);
    run.progress = outcome;
    finishesOwnCalls = event.outcome !== undefined;
    // A card can be answered as soon as it is raised. Calls wait for the end, since a late error takes them back.
    const interrupts = outcome.type === 'interrupt' ? outcome.interrupts : [];
    const activity = interrupts.length > 0 ? 'waiting' : 'running';
    dispatch(
      { type: 'event', event: { ...event, outcome } },
      statusUpdate({ activity, interrupts, finished: run.commands.map(({ id }) => ({ id })) }),
    );
  }

  /** The server has begun the run, so what was sent is now the thread. */
  function accept({ runId, commands, behind, messages, interrupts, resume }: Run): Input[] {
    const { state } = thread;
    for (const [index, interrupt] of interrupts.entries()) calls.decide(interrupt, resume[index] as ResumeEntry);
    dismissed = [];
    endpoint.hasServedRun = true;
    const startsTurn = behind.length === 0 && !isReply(commands.at(-1) as Command);
    if (startsTurn) calls.startTurn();
    return [
      queue.requeue(behind),
      { type: 'stored', requestId: runId },
      { type: 'accepted', messages, state: sharedStateOf(state, commands), startsTurn },
    ];
  }

  function endingOf({ runId: requestId, progress, commands, interrupts }: Run, error: AgUiError | undefined): Input[] {
    const { confirmed } = thread.state;
    if (typeof progress === 'object') {
      const ending: Input = error ? { type: 'broke', error } : { type: 'ended' };
      if (error || progress.type === 'interrupt') {
        return [statusUpdate({ activity: 'waiting', interrupts: confirmed.interrupts }), ending];
      }
      const left = calls.leave((progress.type === 'success' && progress.pendingToolCallIds) || []);
      return [statusUpdate({ pendingCalls: progress.type === 'success' ? left : [] }), ending];
    }
    // A stream that ends before its run does is an error of its own.
    const broke = { type: 'broke', error: error as AgUiError } as const;
    if (progress === 'unstarted') return [failureOf(thread, requestId, broke.error), { type: 'ended' }];
    // The interrupts that it was to answer can be answered again.
    const answers = commandsOf(commands, 'answer');
    const lacksResult = ({ toolCallId }: Interrupt) =>
      !toolCallId ||
      !confirmed.transcript.callOf(toolCallId) ||
      confirmed.openCalls.some(({ id }) => id === toolCallId);
    const reopened = answers.length > 0 ? interrupts.filter(lacksResult) : [];
    const finished = answers.filter(({ entry }) => !reopened.some(({ id }) => id === entry.interruptId));
    return [
      broke,
      statusUpdate({ activity: 'interrupted', interrupts: reopened, finished }),
      { type: 'undelivered', requestId, error: broke.error, mayHaveArrived: true },
      broke,
    ];
  }

  /** Hangs up, and gives up what the turn is waiting for. A message that has not arrived stays, and goes with the next. */
  function hangUp(stop: Command): void {
    const { confirmed, pending } = thread.state;
    const messages = calls.close(messagesOf(thread.state, commandsOf(pending, 'result')), openInterrupts());
    const finished = pending.filter((command) => !('message' in command) && command.kind !== 'state');
    const ids = { threadId, runId: current?.runId ?? stop.id };
    dismissed = openInterrupts();
    disconnect();
    dispatch(
      { type: 'accepted', messages, state: confirmed.transcript.state, startsTurn: false },
      { type: 'event', event: { type: 'RUN_FINISHED', ...ids, outcome: { type: 'cancelled' } } },
      statusUpdate({ finished }),
      { type: 'deferred', requestId: ids.runId },
      { type: 'ended' },
    );
  }

  return { advance, claim, disconnect, isRunning: () => current !== undefined };
}
