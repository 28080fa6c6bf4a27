import { changedParts } from '../../shared/parts.js';
import { type CommandOptions, type ThreadOperation, WIRE_VERSION } from '../../shared/wire.js';
import { sharedStateOf } from '../thread/overlay.js';
import { type Command, commandsOf, type ThreadState } from '../thread/state.js';
import { type BackendThread, runInput, stateToSend } from './backend.js';

/** The commands that start no run are operations. */
export function operationOf({ threadId }: BackendThread, command: Command): ThreadOperation | undefined {
  const common = { threadId, id: command.id, creation: command.madeAt?.creation };
  if (command.kind === 'withdraw') return { op: 'withdraw', messageId: command.messageId, ...common };
  return command.kind === 'stop' ? { op: 'stop', ...common } : undefined;
}

/** The edits of the state that go with a command. If it has been sent before, the host may have it with no others. */
export function stateEditsFor({ pending }: ThreadState, { id, requestId }: Command): Command[] {
  const held = commandsOf(pending, 'state').filter(({ status }) => status === 'deferred');
  return requestId ? held.filter((edit) => edit.requestId === id) : held;
}

/** Any other command is a RunAgentInput that holds only what is new. */
export function inputOf(
  thread: BackendThread,
  command: Command,
  edits: readonly Command[],
  follow: CommandOptions['follow'],
): object {
  const { confirmed, pending } = thread.state;
  // The host has these edits, though the page has yet to see their effect.
  const stored = pending.filter(({ status }) => status === 'stored');
  const state = edits.length > 0 ? stateToSend(thread.state, [...stored, ...edits]) : undefined;
  const dismisses = command.kind === 'message' ? command.dismisses : [];
  const isCall = (id: string) => confirmed.frontendCalls.some((call) => call.id === id);
  const cancellations = dismisses
    .filter((id) => !isCall(id))
    .map((interruptId) => ({ interruptId, status: 'cancelled' }));
  const resume = command.kind === 'answer' ? [command.entry] : cancellations;
  // A turn that has failed is over, and has to be taken back. One that was interrupted is still open.
  const hasFailed = command.kind === 'retry' && confirmed.activity === 'idle' && confirmed.failure !== undefined;
  const agUiLocal: CommandOptions = {
    version: WIRE_VERSION,
    madeAt: command.madeAt,
    after: command.after,
    follow,
    continues: (command.kind === 'retry' && !hasFailed) || undefined,
    regenerate: command.kind === 'regenerate' || hasFailed || undefined,
    replaces: command.kind === 'edit' ? command.replaces : undefined,
    dismissedCalls: dismisses.filter(isCall),
    changedParts: edits.length > 0 ? changedParts(sharedStateOf(thread.state, stored), state) : undefined,
  };
  return {
    ...runInput(thread, command.id),
    messages: 'message' in command ? [command.message] : 'reply' in command ? [command.reply] : [],
    resume: resume.length > 0 ? resume : undefined,
    state,
    agUiLocal,
  };
}
