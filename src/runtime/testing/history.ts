import { interruptHandle } from '../client/interrupt-handles.js';
import { isQuestion } from '../client/interrupts.js';
import type { AgUiThread } from '../client/types.js';
import { isObject } from '../shared/json.js';

/** Something that the person did. A string is a message; the others answer what the thread is waiting on. */
export type HistoryStep =
  | string
  | { readonly approve: true; readonly editedArgs?: Readonly<Record<string, unknown>> }
  | { readonly deny: true | string }
  /** The answer to a question. */
  | { readonly answer: unknown }
  /** The result of a frontend tool. */
  | { readonly respond: unknown };

/** Runs the agent on each step, so that the thread's messages, state and pauses are the real ones. */
export async function playHistory(
  thread: AgUiThread,
  steps: readonly HistoryStep[],
  { frontendTools, isRecording }: { readonly frontendTools: readonly string[]; readonly isRecording: boolean },
): Promise<void> {
  const registered = frontendTools.map((name) => thread.registerTool({ name }));
  for (const [index, step] of steps.entries()) {
    const problem = (await playStep(thread, step, isRecording)) ?? thread.getSnapshot().error?.message;
    if (problem) throw new Error(`Step ${index + 1} of \`history\`, ${JSON.stringify(step)}, failed. ${problem}`);
  }
  for (const unregister of registered) unregister();
}

/** Resolves to the reason if the step cannot be taken. */
async function playStep(thread: AgUiThread, step: HistoryStep, isRecording: boolean): Promise<string | undefined> {
  if (typeof step === 'string') return step.trim() ? void (await thread.send(step)) : 'The message is empty.';
  if (!isObject(step) || !['approve', 'deny', 'answer', 'respond'].some((key) => key in step)) {
    return 'A step is a message as a string, { approve: true }, { deny: reason }, { answer } or { respond }.';
  }
  const snapshot = thread.getSnapshot();
  if ('respond' in step) {
    const [call] = snapshot.pendingCalls;
    return call ? void (await thread.respond(call.id, step.respond)) : 'No frontend tool is waiting.';
  }
  const cards = snapshot.interrupts
    .map((each) => interruptHandle(thread, each, snapshot))
    .filter((each) => !each.pending);
  if (cards.length === 0) return 'No interrupt is open.';
  const isAnswer = 'answer' in step;
  // Another server's interrupt may not say which of the two it is.
  const open = cards.find((each) => isQuestion(each) === isAnswer) ?? (isRecording ? cards[0] : undefined);
  if (!open) return isAnswer ? 'No question is open, only an approval.' : 'No approval is open, only a question.';
  if ('answer' in step) await open.answer(step.answer);
  else if ('deny' in step) await open.deny(step.deny === true ? undefined : String(step.deny));
  else await (step.approve ? open.approve(step) : open.deny());
  return undefined;
}
