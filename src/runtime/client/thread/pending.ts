import { type Cursor, stateCommandId } from '../../shared/wire.js';
import { AgUiError } from '../errors.js';
import { failedReply } from '../messages.js';
import {
  type Action,
  type Command,
  type Confirmed,
  isOnItsWay,
  isUnsent,
  type StatusUpdate,
  type ThreadState,
} from './state.js';

type Pending = readonly Command[];

/** Doing one of these is moving on from whatever went wrong before. */
const MOVES_ON: readonly Action['kind'][] = ['message', 'edit', 'answer', 'regenerate'];
/** These hold something that the person would have to make again, so they outlast a failed delivery. */
const IS_WORTH_KEEPING: readonly Action['kind'][] = ['message', 'edit', 'result', 'state'];

export function withStatus(
  pending: Pending,
  matches: (command: Command) => boolean,
  fields: Pick<Command, 'status' | 'requestId' | 'error'>,
): Pending {
  return pending.map((command) => (matches(command) ? { ...command, ...fields } : command));
}

/** It has failed, or was stopped before it arrived, and goes no further until the person acts. */
export const isStalled = ({ error, status, kind }: Command): boolean =>
  error !== undefined || (status === 'deferred' && kind !== 'state');

const toSendAgain = (command: Command): Command => ({
  ...command,
  status: command.kind === 'state' ? 'deferred' : 'ready',
  error: undefined,
});

export function afterAction({ confirmed, pending }: ThreadState, id: string, action: Action): Pending {
  // A message that has not left the page is changed or dropped here.
  const target = action.kind === 'edit' ? action.replaces : action.kind === 'withdraw' && action.messageId;
  const local = pending.find((command) => 'message' in command && command.message.id === target && isInPage(command));
  if (local && action.kind === 'withdraw') return pending.filter((command) => command !== local);
  if (action.kind === 'stop' && confirmed.activity === 'loading') {
    if (pending.some(isUnsent)) return withStatus(pending, isUnsent, { status: 'deferred' });
  }

  let earlier = pending;
  if (local && 'message' in local && action.kind === 'edit') {
    const madeAt = local.kind === 'message' ? confirmed.cursor : local.madeAt;
    const mended = { ...local, id, madeAt, requestId: undefined, message: action.message };
    earlier = pending.with(pending.indexOf(local), toSendAgain(mended));
  }
  if (action.kind === 'edit') {
    // Later messages that have not been delivered go too. One that a host may have is left for the host to replace.
    const at = pending.findIndex((command) => 'message' in command && command.message.id === target);
    const isUndelivered = (command: Command) =>
      command.status === 'deferred' || (command.error && (isInPage(command) || !confirmed.cursor));
    earlier = earlier.filter((command, index) => index <= at || command.kind !== 'message' || !isUndelivered(command));
  }
  if (MOVES_ON.includes(action.kind)) {
    earlier = earlier
      .filter(({ error, status, kind }) => status !== 'refused' && (!error || IS_WORTH_KEEPING.includes(kind)))
      .map((command) => (isStalled(command) ? toSendAgain(command) : command));
  }
  if (local) return earlier;
  const last = pending.at(-1);
  // Typing must not add a command for each key. One that has been in a request keeps what that request said.
  if (action.kind === 'state' && last?.kind === 'state' && !last.requestId && last.status === 'deferred') {
    return pending.with(-1, { ...last, edit: last.edit.followedBy(action.edit) });
  }
  if (action.kind === 'answer') earlier = earlier.map((command) => sparing(command, action.entry.interruptId));
  const status =
    action.kind === 'state' ? 'deferred' : action.kind === 'answer' && action.refusal ? 'refused' : 'ready';
  const after = earlier.flatMap((command) => (command.kind === 'state' ? [] : command.id));
  return [...earlier, { ...action, id, status, madeAt: confirmed.cursor, after }];
}

const isInPage = (command: Command): boolean => !isOnItsWay(command) && command.status !== 'unknown';

/** An unsent message no longer cancels a question that the person has since answered. */
function sparing(command: Command, interruptId: string): Command {
  return command.kind === 'message'
    ? { ...command, dismisses: command.dismisses.filter((id) => id !== interruptId) }
    : command;
}

/** A refused command counts as made anew, by a person who has seen why it was refused. */
export function resent(pending: Pending, cursor: Cursor | undefined): Pending {
  return pending.flatMap((command) => {
    if (command.status !== 'refused') return isStalled(command) ? toSendAgain(command) : command;
    return command.kind === 'message' ? { ...toSendAgain(command), madeAt: cursor } : [];
  });
}

/** One command of a request is at fault. The others go again. */
export function afterRefusal(pending: Pending, inRequest: Pending, id: string, error: AgUiError): Pending {
  const isAboutState = pending.some((command) => command.id === id && command.kind === 'state');
  return pending.map((command): Command => {
    if (!inRequest.includes(command)) return command;
    if (command.id !== id && !(isAboutState && command.kind === 'state')) return toSendAgain(command);
    if (command.kind !== 'result' || command.id === command.reply.id) return { ...command, status: 'refused', error };
    // The run waits for this call, so the call fails in place of its result.
    const { id: replyId, toolCallId } = command.reply;
    const reply = failedReply(
      replyId,
      toolCallId,
      'rejected',
      `The tool ran, but its result was refused. ${error.message}`,
    );
    return { ...command, status: 'ready', id: replyId, reply };
  });
}

/** Drops the commands whose effect `confirmed` now shows. */
export function afterStatus(pending: Pending, { queued }: Confirmed, { finished, cursor }: StatusUpdate): Pending {
  if (pending.length === 0) return pending;
  const outcomes = new Map(finished.map(({ id, error }) => [id, error]));
  return pending.flatMap((command): Command | [] => {
    const { id, requestId = id, status } = command;
    const refusal = outcomes.get(id);
    if (refusal) return { ...command, status: 'refused', error: new AgUiError(refusal.code, refusal.message) };
    const isShown =
      command.kind === 'state'
        ? outcomes.has(stateCommandId(requestId))
        : 'message' in command && queued.some((each) => each.id === command.message.id);
    if (status !== 'refused' && (isShown || outcomes.has(id) || outcomes.has(requestId))) return [];
    // Only a host that keeps the thread gives a cursor, and it has just said what it has had.
    return { ...command, madeAt: command.madeAt ?? cursor, status: cursor && status === 'unknown' ? 'failed' : status };
  });
}
