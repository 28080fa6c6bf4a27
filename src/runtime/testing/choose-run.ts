import type { Message, RunAgentInput } from '@ag-ui/core';
import type { WireEvent } from '../client/stream/stream-event.js';
import { answeredIds, causeOf, type RecordedRun, type RunCause } from './recording.js';

/** A run that is served twice in one thread has this on its ids, or it would write into its own earlier messages. */
const REPEAT = /~\d+$/;
const original = (id: string) => id.replace(REPEAT, '');

/** Our client cancels a pause in a run of its own before it sends a message, which few recordings have. */
const EMPTY_RUN: RecordedRun = {
  events: (['RUN_STARTED', 'RUN_FINISHED'] as const).map((type) => ({ event: { type, threadId: '', runId: '' } })),
};

export type Choice = { readonly run: RecordedRun; readonly suffix: string } | { readonly problem: string };

/** Decides from the request alone, so that a worker that was stopped in between decides the same. */
export function chooseRun(runs: readonly RecordedRun[], input: RunAgentInput): Choice {
  const cause = causeOf(input);
  const asked = input.messages.filter(({ role }) => role === 'user').map((each) => causeOf({ messages: [each] }));
  const isSame = (other: RunCause | undefined) => plain(other?.message) === plain(asked.at(-1)?.message);
  const recorded = runs.filter(({ request }) => request?.message !== undefined && isSame(request));
  const captured = runs.filter(({ request }, at) => !request && waitsFor(runs[at - 1]).length === 0);
  const [candidates, turn] = recorded.length > 0 ? [recorded, asked.filter(isSame).length] : [captured, asked.length];
  /** The run that begins the request's turn. */
  const run = candidates[(Math.max(turn, 1) - 1) % candidates.length];
  if (answeredIds(cause).length > 0) return continuation(runs, cause, run, earlierResults(input.messages));
  if (!run) {
    const known = [...new Set(runs.flatMap(({ request }) => request?.message ?? []))].map((text) => `"${text}"`);
    return { problem: `The recording has no answer to this message. It answers: ${known.join(', ')}.` };
  }
  const shown = new Set(input.messages.flatMap(idsOf));
  const isRepeat = turn > candidates.length || createdIds(run).some((id) => shown.has(id));
  const suffix = isRepeat ? `~${asked.length}` : '';
  // The message is not new if its own run raised what the request cancels.
  const isCancelled = input.resume?.some(({ interruptId }) => waitsFor(run).some((id) => id + suffix === interruptId));
  return isCancelled ? continuation(runs, causeOf({ ...input, messages: [] }), run) : { run, suffix };
}

/** The ids of the messages, calls and interrupts that a run brings about. */
export function createdIds(run: RecordedRun): string[] {
  const ids = run.events.flatMap(({ event }) => {
    if (event.type === 'MESSAGES_SNAPSHOT') return latestTurn(event.messages).flatMap(idsOf);
    const { messageId, toolCallId, parentMessageId } = event as Record<string, unknown>;
    return [messageId, toolCallId, parentMessageId].filter((id) => typeof id === 'string' && id) as string[];
  });
  return [...ids, ...waitsFor(run)];
}

export function latestTurn(messages: readonly Message[]): Message[] {
  return messages.slice(messages.findLastIndex(({ role }) => role === 'user') + 1);
}

function idsOf(message: Message): string[] {
  return [message.id, ...((message.role === 'assistant' && message.toolCalls) || []).map(({ id }) => id)];
}

/** How many results the turn has had already under the call id of its last message. */
function earlierResults(messages: readonly Message[]): number {
  const last = messages.at(-1);
  if (last?.role !== 'tool') return 0;
  return latestTurn(messages).filter((each) => each.role === 'tool' && each.toolCallId === last.toolCallId).length - 1;
}

function continuation(
  runs: readonly RecordedRun[],
  cause: RunCause,
  turnStart: RecordedRun | undefined,
  played = 0,
): Choice {
  const answered = answeredIds(cause).map(original);
  const verdicts = ({ resume = [] }: RunCause) =>
    resume.map(({ interruptId, status, approved }) => [original(interruptId), status, approved].join()).sort();
  const onlyCancels = cause.resume?.every(({ status }) => status === 'cancelled');
  const fitting = runs.filter(({ request }, at) => {
    const expected = request ? answeredIds(request) : waitsFor(runs[at - 1]);
    // What followed an approval must never be shown for a denial.
    const isSameVerdict = request ? String(verdicts(request)) === String(verdicts(cause)) : !onlyCancels;
    return isSameVerdict && expected.some((id) => answered.includes(id));
  });
  // Some servers use the same ids in every turn, or in every step.
  const later = new Set(turnStart && runs.slice(runs.indexOf(turnStart)));
  const run = fitting.filter((each) => later.has(each))[played] ?? fitting[0];
  if (run) return { run, suffix: REPEAT.exec(answeredIds(cause).at(-1) ?? '')?.[0] ?? '' };
  return onlyCancels
    ? { run: EMPTY_RUN, suffix: '' }
    : { problem: 'The recording has no run that follows this answer.' };
}

/** The interrupts, or else the calls, that a run leaves for the page to answer. */
function waitsFor(run: RecordedRun | undefined): string[] {
  const open = new Set<string>();
  for (const event of run?.events.map((entry): WireEvent => entry.event) ?? []) {
    if (event.type === 'TOOL_CALL_RESULT') open.delete(event.toolCallId);
    else if (event.type === 'TOOL_CALL_START' || event.type === 'TOOL_CALL_CHUNK') {
      if (event.toolCallId) open.add(event.toolCallId);
    } else if (event.type === 'TEXT_MESSAGE_START') {
      // Some servers run a tool, never send its result, and go on to answer.
      open.clear();
    } else if (event.type === 'RUN_FINISHED') {
      const { outcome } = event;
      if (outcome?.type === 'interrupt') return outcome.interrupts.map(({ id }) => id);
      return (outcome?.type === 'success' && outcome.pendingToolCallIds) || [...open];
    }
  }
  return [];
}

function plain(message = ''): string {
  return message.normalize().trim().replace(/\s+/g, ' ').toLowerCase();
}
