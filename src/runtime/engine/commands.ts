import { stateCommandId } from '../shared/wire.js';
import type { Command, CommandRefusal } from './log/command.js';
import type { RecordOf } from './log/records.js';
import { rewindBefore } from './log/rewinds.js';
import type { Thread } from './log/thread.js';
import type { ThreadLog } from './log/thread-log.js';
import { shownPause } from './log/turn.js';
import type { RunContext } from './run-context.js';
import { planTurn, recordInput } from './turn-plan.js';

const hasMessages = (command: Command): boolean => Boolean(command.messages?.length);
const rewinds = (command: Command): boolean => Boolean(command.regenerate || command.replaces);

/** A command that starts a turn waits for the run before it. Any other takes effect at once. */
export const startsTurn = (command: Command): boolean => hasMessages(command) || rewinds(command);

/** Which of the commands in an inbox to carry out next, once no run is live. Several make one turn together. */
export function nextCommands(thread: Thread, inbox: readonly Command[]): readonly Command[] {
  // An edit goes ahead of queued messages, or it would take them back as soon as they were answered.
  const first =
    inbox.find(({ stops }) => stops) ?? inbox.find((command) => !startsTurn(command)) ?? inbox.find(rewinds);
  if (first) return [first];
  if (inbox.length === 0) return inbox;
  // A message does not cancel a question that its sender had not seen.
  const { interrupts, calls } = shownPause(thread.openTurn);
  const awaited = interrupts.length > 0 ? interrupts : calls;
  const last = inbox.findIndex(({ dismisses }) => awaited.every(({ id }) => dismisses?.includes(id)));
  return inbox.slice(0, last + 1);
}

/** The one command that the result of `nextCommands` comes to. A message cancels whatever the turn still asks. */
export function combined({ openTurn }: Thread, commands: readonly Command[]): Command {
  const last = commands.at(-1) as Command;
  if (!hasMessages(last)) return last;
  const answers = openTurn?.openInterrupts().map(({ id }) => ({ id, status: 'cancelled' }) as const);
  return { ...last, answers, messages: commands.flatMap(({ messages = [] }) => messages) };
}

/** The records that put a command in the inbox. A change of state does not wait with its message. */
export function inboxRecords(command: Command): RecordOf<'command'>[] {
  const { state, changedParts, ...rest } = command;
  const parts =
    state === undefined || !hasMessages(command) || rewinds(command)
      ? [command]
      : [{ id: stateCommandId(command.id), state, changedParts }, rest];
  return parts.map((part) => ({ type: 'command', command: part }));
}

/** True if the command would take back a run that its sender has not heard of. */
export function isStale({ runIds }: ThreadLog, command: Command): boolean {
  const { seen } = command;
  if (!seen || !rewinds(command)) return false;
  return [...runIds].slice(seen.runs).some((id) => !seen.ownRunIds.includes(id));
}

/** As `isStale`, for a command that has waited. An earlier edit may also have taken back the message that it replaces. */
export function isOutdated(log: ThreadLog, command: Command): boolean {
  return isStale(log, command) || (command.replaces !== undefined && !rewindBefore(log.thread, command.replaces));
}

/** Whether a thread with no live run has to run its agent for this command. */
export function needsRun(thread: Thread, command: Command, now: number): boolean {
  if (startsTurn(command)) return true;
  const { answers, replies, action } = planTurn(thread, command, now);
  if (command.continues) return action === 'replay' || thread.unendedRun !== undefined;
  return answers.length > 0 || (replies.length > 0 && replies.length === thread.openTurn?.callsAwaitingClient().length);
}

/** Carries out a command that starts no run, and gives the record that says so. */
export function applyCommand(context: RunContext, command: Command): RecordOf<'command-end'> {
  const { log } = context.writer;
  recordInput(context, planTurn(log.thread, command, context.now()));
  return { type: 'command-end', id: command.id, refusal: withdraw(context, command) ?? claim(context, command) };
}

function withdraw({ writer }: RunContext, { withdraws, emptiesInbox }: Command): CommandRefusal | undefined {
  for (const queued of writer.log.inbox.values()) {
    const isWithdrawn = emptiesInbox ? startsTurn(queued) : queued.messages?.some(({ id }) => id === withdraws);
    if (isWithdrawn) writer.append({ type: 'command-end', id: queued.id });
  }
  return withdraws !== undefined && writer.log.messageIds.has(withdraws) ? 'not-queued' : undefined;
}

function claim({ writer }: RunContext, { claims }: Command): CommandRefusal | undefined {
  if (!claims) return undefined;
  const call = writer.log.thread.openTurn?.callsAwaitingClient().find(({ id }) => id === claims.id);
  if (!call) return 'answered';
  if (call.running && !call.checked?.idempotent && !claims.idempotent) return 'outcome-unknown';
  writer.append({ type: 'started', id: call.id });
  return undefined;
}
