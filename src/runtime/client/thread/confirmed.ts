import type { Message, UserMessage } from '@ag-ui/core';
import { isString, sameJson } from '../../shared/json.js';
import { withoutRepeats } from '../../shared/notices.js';
import { AgUiError } from '../errors.js';
import { orKnown } from '../stream/message-list.js';
import type { StreamEvent } from '../stream/stream-event.js';
import type { ThreadOptions } from '../types.js';
import { noticesAfter, noticesBefore, noticesWithin } from './notices.js';
import { halted, NO_PROGRESS, progressAfter } from './progress.js';
import type { Confirmed, OpenCall, StatusUpdate, Update } from './state.js';

/** It returns the same object for an event that only adds text. */
export function afterEvent(confirmed: Confirmed, event: StreamEvent): Confirmed {
  const openCalls = openCallsAfter(confirmed, event);
  const progress = progressAfter(confirmed.progress, event);
  const notices = noticesAfter(confirmed, event);
  const fault = confirmed.transcript.apply(event);
  let { failure } = confirmed;
  if (fault) failure = new AgUiError('ERR_PATCH_FAILED', fault);
  else if (event.type === 'RUN_STARTED') failure = undefined;
  else if (event.type === 'RUN_ERROR') failure = new AgUiError(event.code ?? 'ERR_RUN_FAILED', event.message);
  const isSame =
    openCalls === confirmed.openCalls &&
    progress === confirmed.progress &&
    notices === confirmed.notices &&
    failure === confirmed.failure;
  return isSame ? confirmed : { ...confirmed, openCalls, progress, notices, failure };
}

function openCallsAfter({ openCalls }: Confirmed, event: StreamEvent): readonly OpenCall[] {
  const without = (callId: string) => openCalls.filter(({ id }) => id !== callId);
  switch (event.type) {
    case 'TOOL_CALL_START': {
      const id = event.toolCallId;
      return [...without(id), { id, stage: 'streaming' }];
    }
    case 'TOOL_CALL_END':
      return openCalls.map((call) => (call.id === event.toolCallId ? { ...call, stage: 'announced' } : call));
    case 'TOOL_CALL_RESULT':
      return without(event.toolCallId);
    default:
      return openCalls;
  }
}

export function afterUpdate(confirmed: Confirmed, update: Update): Confirmed {
  const { keep, messages = [], status } = update;
  let next = messages.length > 0 ? { ...confirmed, progress: NO_PROGRESS } : confirmed;
  if (keep !== undefined) next = afterReplacement(next, update);
  else for (const message of messages) confirmed.transcript.append(message);
  return status ? withStatus(next, status) : next;
}

/** The state starts over, since the host sends it whole next. */
function afterReplacement(confirmed: Confirmed, { keep, messages = [], notices = [] }: Update): Confirmed {
  const { transcript, initial } = confirmed;
  const shown = transcript.messages;
  const kept = shown.slice(0, shown.findLastIndex(({ id }) => id === keep) + 1);
  const standing = withoutRepeats([...noticesBefore(confirmed, kept), ...notices]);
  transcript.setMessages(behindInitial(initial, [...kept, ...messages]));
  transcript.state = initial.initialState ?? {};
  // A turn that has been taken back to its user message has made no progress.
  const progress = (kept.at(-1)?.role ?? 'user') === 'user' ? NO_PROGRESS : confirmed.progress;
  return { ...confirmed, progress, openCalls: [], notices: orKnown(confirmed.notices, standing) };
}

function withStatus(confirmed: Confirmed, status: StatusUpdate): Confirmed {
  const { cursor, activity } = status;
  const queued = status.queued.flatMap((entry) =>
    isString(entry) ? (confirmed.queued.find(({ id }) => id === entry) ?? []) : (entry as UserMessage),
  );
  const isOver = (activity === 'idle' || activity === 'interrupted') && confirmed.openCalls.length > 0;
  return {
    ...confirmed,
    cursor,
    activity,
    interrupts: orKnown(confirmed.interrupts, status.interrupts),
    frontendCalls: orKnown(confirmed.frontendCalls, status.pendingCalls),
    queued: orKnown(confirmed.queued, queued),
    openCalls: isOver ? confirmed.openCalls.map((call) => ({ ...call, stage: 'abandoned' })) : confirmed.openCalls,
  };
}

export function afterAcceptance(
  confirmed: Confirmed,
  { messages, state, startsTurn }: { messages: readonly Message[]; state: unknown; startsTurn: boolean },
): Confirmed {
  const { transcript, progress } = confirmed;
  const added = messages.filter(({ id }) => !transcript.has(id));
  const isAnswered = ({ id }: OpenCall) =>
    added.some((message) => message.role === 'tool' && message.toolCallId === id);
  const isAnsweredAnew = startsTurn && messages.at(-1)?.role === 'user';
  const notices = (isAnsweredAnew ? noticesBefore : noticesWithin)(confirmed, messages);
  transcript.setMessages(messages);
  transcript.state = state;
  const openCalls = confirmed.openCalls.filter((call) => !isAnswered(call) && transcript.callOf(call.id));
  return {
    ...confirmed,
    openCalls,
    notices,
    progress: startsTurn ? NO_PROGRESS : halted(progress, 'unknown', 'unknown'),
  };
}

/** The page has stopped hearing of the thread. What was running may or may not still be. */
export function afterBreak(confirmed: Confirmed): Confirmed {
  if (confirmed.activity === 'loading') return { ...confirmed, activity: 'idle' };
  if (confirmed.activity !== 'running') return confirmed;
  return { ...confirmed, activity: 'interrupted', progress: halted(confirmed.progress, 'unknown', 'unknown') };
}

/** Takes initial messages and state, each from the first consumer that gives any. */
export function withInitial(confirmed: Confirmed, { initialMessages, initialState }: ThreadOptions): Confirmed {
  const { transcript } = confirmed;
  let { initial } = confirmed;
  if (initialMessages?.length && !initial.initialMessages) {
    initial = { ...initial, initialMessages };
    transcript.setMessages(behindInitial(initial, transcript.messages));
  }
  if (initialState !== undefined && initial.initialState === undefined) {
    initial = { ...initial, initialState };
    if (sameJson(transcript.state, {})) transcript.state = initialState;
  }
  return initial === confirmed.initial ? confirmed : { ...confirmed, initial };
}

function behindInitial({ initialMessages }: ThreadOptions, messages: readonly Message[]): readonly Message[] {
  if (!initialMessages) return messages;
  const ids = new Set(messages.map(({ id }) => id));
  return [...initialMessages.filter(({ id }) => !ids.has(id)), ...messages];
}
