import { HostError, threadNotFound } from '../../host/host-error.js';
import type { HeldThread } from '../../host/threads/held-thread.js';
import { streamAnswer } from './answer-stream.js';
import { runCommand } from './commands.js';
import { answeredBy } from './ids.js';
import type { Exchange } from './options.js';
import { answersIn, repliesIn, toolPartsOf } from './responses.js';
import { viewOf } from './turns.js';
import type { UiMessage } from './wire.js';

/**
 * Answers a page that sends an assistant message back, with approvals, answers or results in it. If they have all been
 * given before, by this page or another, nothing runs and the page is told what came of them.
 */
export async function continueAnswer(exchange: Exchange, message: UiMessage): Promise<Response> {
  const { host, thread } = exchange;
  const messageId = answeredBy(message.id);
  if (!messageId) throw noUserTurn();
  if (!host.keepsThreads) {
    const advice = 'Give its handler `threads` and `sessions`.';
    throw new HostError('ERR_NO_PENDING_ASK', `This host keeps no paused runs. ${advice}`);
  }
  const parts = toolPartsOf(message.parts);
  const answering = { messageId, held: message.parts };
  const nothingNew = new HostError('ERR_NO_PENDING_ASK', 'Nothing is waiting for this.');

  function newIn({ interrupts, pendingCallIds }: Pick<HeldThread, 'interrupts' | 'pendingCallIds'>) {
    const [answers, replies] = [answersIn(parts, interrupts), repliesIn(parts, pendingCallIds)];
    return answers.length + replies.length > 0 ? { answers, replies } : undefined;
  }
  function plan(held: HeldThread) {
    if (!held.hasMessage(answering.messageId)) throw threadNotFound();
    return newIn(held) ?? Promise.reject(nothingNew);
  }

  try {
    return await streamAnswer(exchange, answering, { command: runCommand(), plan });
  } catch (error) {
    const isBusy = Object(error).code === 'ERR_CONCURRENT_RUN';
    if (error !== nothingNew && !isBusy) throw error;
    const { turns, status } = await viewOf(thread);
    if (isBusy && newIn({ interrupts: status.interrupts, pendingCallIds: status.calls.map(({ id }) => id) }))
      throw error;
    // Its calls may have run before that, and the thread no longer says.
    if (!turns.some(({ messages }) => messages.some(({ id }) => id === messageId))) {
      throw new HostError('ERR_THREAD_CHANGED', 'This answer has been taken back elsewhere. Load the chat again.');
    }
  }
  return streamAnswer(exchange, answering);
}

export function noUserTurn(): HostError {
  return new HostError('ERR_NO_USER_TURN', 'messages must end with a user message, or with an answer of this thread.');
}
