import { isObject } from '../shared/json.js';
import { withParts } from '../shared/parts.js';
import type { Agent } from './definitions.js';
import { closingRecords } from './log/closing.js';
import type { Answer, Command, Reply } from './log/command.js';
import { changeBetween } from './log/diff.js';
import { NO_CHANGE } from './log/patch.js';
import type { RecordOf } from './log/records.js';
import { isEdit, rewindBefore, rewindToLastResult, stateKeepingEdits } from './log/rewinds.js';
import type { Thread } from './log/thread.js';
import type { Turn, TurnStart } from './log/turn.js';
import { pauseOf, shownPause } from './log/turn.js';
import type { RunContext } from './run-context.js';

/** What a request comes to, given the thread. */
export interface TurnPlan {
  readonly request: Omit<Command, 'id'>;
  readonly answers: readonly Answer[];
  readonly replies: readonly Reply[];
  readonly rewind?: RecordOf<'rewind'> | undefined;
  /** `replay` goes on with the open turn; `start` closes it, without replay, for a new one; `wait` runs nothing. */
  readonly action: 'replay' | 'start' | 'wait';
}

export interface Accepted {
  readonly state: unknown;
  readonly context: unknown;
}

export function planTurn(thread: Thread, request: Omit<Command, 'id'>, now: number): TurnPlan {
  const nothing = { request, answers: [], replies: [] };
  const turn = thread.openTurn;
  const hasMessages = Boolean(request.messages?.length);
  if (request.replaces) return { ...nothing, rewind: rewindBefore(thread, request.replaces), action: 'start' };
  if (!turn) {
    if (hasMessages || (request.regenerate && thread.queued.length > 0)) return { ...nothing, action: 'start' };
    if (request.regenerate && thread.turn) return { ...nothing, rewind: rewindToLastResult(thread), action: 'replay' };
    return { ...nothing, action: 'wait' };
  }

  const interrupts = turn.openInterrupts();
  const answers = interrupts.flatMap(({ id, expiresAt = Number.POSITIVE_INFINITY }): Answer | [] => {
    const answer = request.answers?.find((entry) => entry.id === id);
    if (!answer) return [];
    return answer.status === 'resolved' && now > expiresAt
      ? { ...answer, status: 'expired', payload: undefined }
      : answer;
  });
  const awaitingClient = turn.callsAwaitingClient();
  const replies = awaitingClient.flatMap(({ id }) => request.replies?.find((reply) => reply.id === id) ?? []);

  let closes = false;
  if (hasMessages && interrupts.length > 0 && (answers.length > 0 || !thread.unendedRun)) {
    closes = answers.filter(({ status }) => status === 'cancelled').length === interrupts.length;
  } else if (hasMessages) {
    closes =
      replies.length === 0 ||
      replies.length < awaitingClient.length ||
      replies.some(({ id, error }) => error !== undefined || request.dismisses?.includes(id));
  }
  const goesOn =
    answers.length + replies.length > 0 || thread.unendedRun || interrupts.length + awaitingClient.length === 0;
  return { request, answers, replies, action: closes ? 'start' : goesOn ? 'replay' : 'wait' };
}

/** The state and context that an admitted request's turn starts from. They read the same whenever it resumes. */
export function acceptedBy(thread: Thread, { action, request, rewind }: TurnPlan): Accepted {
  if (action !== 'start' && thread.turn) return acceptedAt(thread.turn.start);
  const context = request.messages?.length ? request.context : thread.queued.at(-1)?.context;
  return { state: stateAfter(request, rewind ? thread.stateAt(rewind.to) : thread.state), context };
}

function stateAfter({ state, changedParts }: TurnPlan['request'], before: unknown): unknown {
  return state === undefined ? before : withParts(before, state, changedParts);
}

export function acceptedAt({ acceptedState, context }: TurnStart): Accepted {
  return { state: acceptedState, context };
}

/** Appends what starts a run, for the caller to store as one batch. Without an agent, its messages stay queued. */
export function applyTurnPlan(
  runContext: RunContext,
  runId: string,
  turnPlan: TurnPlan,
  agent: Agent | undefined,
): void {
  const { writer } = runContext;
  const { action, rewind } = turnPlan;
  if (agent) writer.adoptPolicy(agent.redact);
  const regeneratesOn =
    rewind && action === 'replay'
      ? stateAfter(turnPlan.request, stateKeepingEdits(writer.log.thread, rewind.to))
      : undefined;
  if (rewind) writer.append(rewind);
  const { thread } = writer.log;
  const turn = thread.openTurn;
  const hasCrashed = thread.unendedRun !== undefined;

  if (action !== 'replay' && hasCrashed) {
    if (turn) closeScope(runContext, turn);
    writer.append({ type: 'end', settlement: { kind: 'cancelled' } });
  }
  // A run with nothing to do reports success only if the thread has its answer.
  const idleEnding = thread.lastRun?.end?.settlement.kind === 'finished' ? 'finished' : 'cancelled';
  appendRun(runContext, runId, turnPlan);
  if (regeneratesOn !== undefined) changeState(runContext, regeneratesOn, true);
  recordInput(runContext, turnPlan);
  if (action === 'replay' && hasCrashed && turn && thread.records.slice(turn.start.at).some(isEdit)) {
    writer.append({ type: 'state', change: NO_CHANGE, regenerates: true });
  }
  if (turn && !turn.ended) (action === 'start' ? closeScope : prepareReplay)(runContext, turn);
  queueMessages(runContext, turnPlan);
  if (action === 'start' && agent) startTurn(runContext, agent);
  // A run with nothing to do is stored with its ending, so neither a crash nor a hang-up can disturb the pause.
  if (action === 'wait') writer.append({ type: 'end', settlement: (turn && pauseOf(turn)) ?? { kind: idleEnding } });
}

/** As `applyTurnPlan`, for a run that joins one which is still live. Its messages wait for the turn to end. */
export function applyDuringRun(runContext: RunContext, runId: string, turnPlan: TurnPlan): void {
  appendRun(runContext, runId, turnPlan);
  recordInput(runContext, turnPlan);
  if (turnPlan.action === 'start') {
    const { calls } = shownPause(runContext.writer.log.thread.openTurn);
    dismiss(
      runContext,
      calls.map(({ id }) => id),
    );
  }
  queueMessages(runContext, turnPlan);
}

/** Cancels those of a live run's interrupts and frontend calls that a message was typed over. */
export function dismiss({ writer, newId }: RunContext, ids: readonly string[]): void {
  const turn = writer.log.thread.openTurn;
  for (const { id } of turn?.openInterrupts() ?? []) {
    if (ids.includes(id)) writer.append({ type: 'answer', id, status: 'cancelled' });
  }
  for (const { id, scope, started } of turn?.callsAwaitingClient() ?? []) {
    if (!ids.includes(id)) continue;
    const outcome = started ? { outcomeUnknown: true } : { cancelled: true };
    writer.append({ type: 'reply', id, scope: scope.id, messageId: newId('msg'), content: '', ...outcome });
  }
}

/** Appends a request's answers, results and state. */
export function recordInput(runContext: RunContext, { request, answers, replies }: TurnPlan): void {
  const { writer } = runContext;
  const { thread } = writer.log;
  const turn = thread.openTurn;
  if (turn) {
    for (const answer of answers) writer.append({ ...answer, type: 'answer' });
    for (const reply of replies) writer.append({ ...reply, type: 'reply', scope: turn.call(reply.id).scope.id });
  }
  if (request.state !== undefined) changeState(runContext, stateAfter(request, thread.state));
}

function changeState({ writer }: RunContext, next: unknown, regenerates?: true): void {
  const change = changeBetween(writer.log.thread.state, next);
  // Told once stored, with the status that ends its command. In between, its page would apply the edit a second time.
  if (change) void writer.store({ type: 'state', change, regenerates });
}

function appendRun({ writer, now }: RunContext, id: string, { request }: TurnPlan): void {
  writer.append({ type: 'run', id, time: now(), frontendTools: request.frontendTools ?? [] });
}

function queueMessages({ writer }: RunContext, { request: { messages = [], context } }: TurnPlan): void {
  for (const { id, content } of messages) writer.append({ type: 'message', id, content, context });
}

/** Closes what a crash or a rewind has left open and the replay will not come back to. */
function prepareReplay(runContext: RunContext, turn: Turn): void {
  const { writer } = runContext;
  for (const scope of turn.scopes.values()) {
    const { start, end } = scope;
    if (end || !start || !turn.hasResult(start.callId)) continue;
    closeScope(runContext, turn, scope);
    writer.append({ type: 'agent-end', id: start.id, failure: 'ERR_CANCELLED' });
  }
  for (const { id } of turn.openModelSteps) writer.append({ type: 'abandon', id });
}

export function closeScope({ writer, newId }: RunContext, turn: Turn, scope = turn.root): void {
  for (const record of closingRecords(turn, scope, newId)) writer.append(record);
}

/** Starts the turn of the queued messages, on a state that has every key of the agent's initial state. */
export function startTurn({ writer }: RunContext, { initialState, redact }: Agent): void {
  writer.adoptPolicy(redact);
  const { state } = writer.log.thread;
  const filled = isObject(state) && isObject(initialState) ? { ...initialState, ...state } : (state ?? initialState);
  const change = filled === undefined ? undefined : changeBetween(state, filled);
  if (change) writer.append({ type: 'state', change, initial: true });
  writer.append({ type: 'turn' });
}
