import type { Message } from '@ag-ui/core';
import { unansweredCalls, unansweredInterrupts } from '../thread/overlay.js';
import { type Command, commandsOf, type Input, isReply, isUnsent } from '../thread/state.js';
import type { BackendThread } from './backend.js';
import { lacksMessage } from './plain-snapshot.js';

/** An agent may meet each cancellation with another question, and an edit must get past it in the end. */
const MAX_CANCELLATIONS = 3;

/** What one request is to do. */
export interface Due {
  readonly commands: readonly Command[];
  /** The commands that it only clears the way for, by cancelling what is open. */
  readonly behind: readonly Command[];
}

/** Decides what goes in each request to a server that keeps no queue. */
export function plainQueue(thread: BackendThread) {
  /** How many runs have cancelled interrupts on behalf of a command. */
  const cancellations = new Map<string, number>();
  /** Messages that the server has met with an interrupt and nothing else. It may have been paused before they came. */
  let inDoubt: readonly Command<'message'>[] = [];

  /** The next request, if it is due. */
  function next(isPaused: boolean): Due | undefined {
    const { state, tools } = thread;
    const unsent = state.pending.filter(isUnsent);
    // A result whose request has failed has to be in the history all the same.
    const replies = state.pending.filter(
      (command) =>
        (isReply(command) && isUnsent(command)) || (command.kind === 'result' && command.status !== 'refused'),
    );
    const awaited = state.confirmed.interrupts.length > 0 ? unansweredInterrupts(state) : unansweredCalls(state, tools);
    const messages = commandsOf(unsent, 'message');
    // A message does not cancel a question that its sender had not seen, even one that has the id of the last.
    const last = messages.findIndex(({ id, dismisses }) =>
      awaited.every((each) => dismisses.includes(each.id) && !cancellations.has(id)),
    );
    const rewind = unsent.find(({ kind }) => kind === 'edit' || kind === 'regenerate' || kind === 'retry');
    const replaced = messages.filter(({ message }) => rewind?.kind === 'edit' && rewind.replaces === message.id);

    if (!rewind && replies.some(isUnsent) && awaited.length === 0) return { commands: replies, behind: [] };
    if (!rewind && (last < 0 || tools.isHandling())) return undefined;
    const turn = rewind ? [...replaced, rewind] : messages.slice(0, last + 1);
    // LangGraph and Mastra read nothing but the `resume` of a request that has one.
    return isPaused && (cancellations.get(rewind?.id ?? '') ?? 0) < MAX_CANCELLATIONS
      ? { commands: replies, behind: turn }
      : { commands: [...replies, ...turn], behind: [] };
  }

  /** The server has begun to cancel, so the commands that are behind that wait for their turn again. */
  function requeue(behind: readonly Command[]): Input {
    const ids = behind.map(({ id }) => id);
    for (const id of ids) cancellations.set(id, (cancellations.get(id) ?? 0) + 1);
    return { type: 'queued', ids };
  }

  function doubt(commands: readonly Command[]): void {
    inDoubt = [...inDoubt, ...commandsOf(commands, 'message')];
  }

  /** A snapshot settles the doubt. The messages that it lacks were never read, and go back to the head of the queue. */
  function recover(snapshot: readonly Message[]): Input[] {
    const { state, endpoint } = thread;
    const unread = inDoubt.filter(
      ({ message }) => state.confirmed.transcript.has(message.id) && lacksMessage(snapshot, message),
    );
    const later = unread.length > 0 ? commandsOf(state.pending, 'message').filter(isUnsent) : [];
    inDoubt = [];
    return [
      ...later.map(({ message }) => ({ kind: 'withdraw', messageId: message.id }) as const),
      ...[...unread, ...later].map(({ message }) => ({ kind: 'message', message, dismisses: [] }) as const),
    ].map((action) => ({ type: 'act', id: endpoint.newId(), action }));
  }

  return { next, requeue, doubt, recover };
}
