// What a person sees: the pending commands laid over what the server has confirmed.
import type { Interrupt, Message, ResumeEntry, UserMessage } from '@ag-ui/core';
import { type AgUiError, interrupted } from '../errors.js';
import { keepResultsWithCalls } from '../stream/result-order.js';
import type { PendingCall, ThreadStatus } from '../types.js';
import { type Command, commandsOf, type ThreadState } from './state.js';

/** What the page's tools are doing. */
export interface ToolActivity {
  has(name: string): boolean;
  isHandling(callId?: string): boolean;
}

/** A command that was refused has no effect to show. */
const unrefused = <Kind extends Command['kind']>(commands: readonly Command[], kind: Kind) =>
  commandsOf(commands, kind).filter(({ status }) => status !== 'refused');

export function messagesOf({ confirmed }: ThreadState, commands: readonly Command[]): readonly Message[] {
  const { transcript, queued } = confirmed;
  const isConfirmed = ({ id }: Message) => transcript.has(id) || queued.some((each) => each.id === id);
  let { messages } = transcript;
  for (const command of commands) {
    if (command.kind === 'result' && command.status !== 'refused' && !isConfirmed(command.reply)) {
      messages = keepResultsWithCalls([...messages, command.reply]);
    } else if (command.kind === 'message' && !isConfirmed(command.message)) {
      messages = [...messages, command.message];
    } else if (command.kind === 'edit' && command.status !== 'refused' && !isConfirmed(command.message)) {
      const at = messages.findIndex(({ id }) => id === command.replaces);
      messages = [...(at < 0 ? messages : messages.slice(0, at)), command.message];
    }
  }
  return messages;
}

export function sharedStateOf({ confirmed }: ThreadState, commands: readonly Command[]): unknown {
  return unrefused(commands, 'state').reduce((state, { edit }) => edit.apply(state), confirmed.transcript.state);
}

export function queuedOf({ confirmed, pending }: ThreadState): UserMessage[] {
  const withdrawn = commandsOf(pending, 'withdraw').flatMap(({ error, messageId }) => (error ? [] : messageId));
  const inPage = commandsOf(pending, 'message').flatMap(({ status, message }) => (status === 'queued' ? message : []));
  return [...confirmed.queued.filter(({ id }) => !withdrawn.includes(id)), ...inPage];
}

/** The answers that are collected or on their way. One that has failed leaves its interrupt to be answered again. */
export function answersOf({ confirmed, pending }: ThreadState): ResumeEntry[] {
  const isOpen = ({ interruptId }: ResumeEntry) => confirmed.interrupts.some(({ id }) => id === interruptId);
  return commandsOf(pending, 'answer').flatMap(({ error, refusal, entry }) =>
    !error && !refusal && isOpen(entry) ? entry : [],
  );
}

/** An edit takes back the turn, and with it whatever that was waiting for. */
const isEditing = (pending: readonly Command[]): boolean => unrefused(pending, 'edit').length > 0;

export const isStopping = ({ pending }: ThreadState): boolean =>
  commandsOf(pending, 'stop').some(({ error }) => !error);

export function interruptsOf({ confirmed, pending }: ThreadState): readonly Interrupt[] {
  return isEditing(pending) ? [] : confirmed.interrupts;
}

export function unansweredInterrupts(state: ThreadState): Interrupt[] {
  const answers = answersOf(state);
  return interruptsOf(state).filter(({ id }) => !answers.some(({ interruptId }) => interruptId === id));
}

/** The frontend calls that the page is to answer, and has not. */
export function unansweredCalls({ confirmed, pending }: ThreadState, tools: ToolActivity): PendingCall[] {
  if (isEditing(pending)) return [];
  const answered = unrefused(pending, 'result').map(({ reply }) => reply.toolCallId);
  return confirmed.frontendCalls.filter(
    ({ id, name, isUnlisted }) => !answered.includes(id) && (!isUnlisted || tools.has(name) || tools.isHandling(id)),
  );
}

/** A command is being served: it is on its way, or waits only for the stream that is open. */
function isServing({ pending, link }: ThreadState): boolean {
  const isLinkBusy = link.phase === 'open' || link.phase === 'deleting';
  if (link.phase === 'closed') return false;
  return pending.some(({ status }) => status === 'sent' || (isLinkBusy && (status === 'stored' || status === 'ready')));
}

const INTERRUPTED = /* @__PURE__ */ interrupted();

export function shownError(state: ThreadState): AgUiError | undefined {
  const { confirmed, pending, error, fault, link } = state;
  if (fault) return fault;
  const ofCommand = pending.find((command) => command.error)?.error;
  if (ofCommand || isServing(state)) return ofCommand;
  const isLeftUndone = confirmed.activity === 'interrupted' && link.phase !== 'closed';
  return error ?? confirmed.failure ?? (isLeftUndone ? INTERRUPTED : undefined);
}

export function statusOf(state: ThreadState, tools: ToolActivity): ThreadStatus {
  const { activity, interrupts } = state.confirmed;
  if (activity === 'loading') return 'loading';
  if (activity === 'running' || isServing(state) || tools.isHandling()) return 'running';
  const error = shownError(state);
  if (error && error.code !== 'ERR_PATCH_FAILED') return 'error';
  return interrupts.length + unansweredCalls(state, tools).length > 0 ? 'waiting' : 'idle';
}
