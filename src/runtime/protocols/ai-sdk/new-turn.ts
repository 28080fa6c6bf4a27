import type { Notice } from '../../engine/events/events.js';
import type { Command, Reply } from '../../engine/log/command.js';
import { type HostError, threadChanged } from '../../host/host-error.js';
import { randomId } from '../../host/random-id.js';
import type { HeldThread } from '../../host/threads/held-thread.js';
import { streamAnswer } from './answer-stream.js';
import { runCommand, stop } from './commands.js';
import { contentOf, type Files, isSameContent } from './files.js';
import { editedId, pageIdOf } from './ids.js';
import type { Exchange } from './options.js';
import type { ChatRequest } from './request.js';
import { repliesIn, toolPartsOf } from './responses.js';
import { lastMessageOf, messagesByPageId, type ThreadView, viewOf } from './turns.js';
import type { UiMessage } from './wire.js';

type Plan = Omit<Command, 'id'>;

const NOTICES = {
  'instructions-ignored': "System messages do not reach the agent. Put them in the agent's instructions.",
  'history-not-kept':
    'The agent reads no earlier messages, because this host keeps none. Give its handler `threads` and `sessions`.',
  'history-differs': 'The agent reads the conversation as it is stored, which is not what this page shows.',
};

/** Answers a page whose messages end with a user's: a new one, an edited one, or one to be answered again. */
export async function answerMessage(exchange: Exchange, request: ChatRequest, last: UiMessage): Promise<Response> {
  const { host, thread, options } = exchange;
  const { mayGoBack } = request;
  const unanswered = unansweredBefore(last, request);
  const needsView = mayGoBack || options.resume || unanswered.length > 0;
  const view = host.keepsThreads && needsView ? await viewOf(thread) : undefined;
  const hasLostEdit = view !== undefined && (await isAnyChanged(unanswered, view, thread));
  const rewind = view && mayGoBack ? await rewindFor(exchange, request, last, view) : undefined;
  // With `resume`, a page that has stopped listening has left its run going. An edit does not wait at a pause either.
  const activity = view?.status.activity;
  if (activity === 'running' ? options.resume : activity === 'waiting' && rewind?.replaces) await stop(thread);

  const notices: Notice[] = [];
  const answering = { messageId: last.id, notices };
  function note(code: keyof typeof NOTICES): void {
    if (!notices.some((notice) => notice.code === code)) notices.push({ code, message: NOTICES[code] });
  }

  function plan(held: HeldThread): Plan {
    if (rewind && view && held.lastMessageId !== lastMessageOf(view)?.id) throw threadChanged();
    const planned = rewind ?? additionTo(held, request, note);
    if (hasLostEdit) note('history-differs');
    answering.messageId = planned.messages?.at(-1)?.id ?? held.lastMessageId ?? last.id;
    if (request.messages.some(({ role }) => role === 'system')) note('instructions-ignored');
    return planned.regenerate ? { ...planned, replies: held.pendingCallIds.map(lostReply) } : planned;
  }
  /** A page keeps a message that was refused, and sends it again with every later one. */
  function onFileLeftOut(error: HostError, messageId: string): void {
    if (messageId === answering.messageId) throw error;
    notices.push({ code: 'attachment-left-out', message: error.message, messageId });
  }
  return streamAnswer(exchange, answering, { command: runCommand(), plan, onFileLeftOut });
}

/** A page that regenerates has dropped the calls that it was handed, and may have run them. */
const lostReply = (id: string): Reply => ({ id, messageId: randomId('msg'), content: '', outcomeUnknown: true });

/** Undefined if the thread lacks the message, as after a request that failed. */
async function rewindFor(
  { thread }: Exchange,
  { messageId }: ChatRequest,
  sent: UiMessage,
  view: ThreadView,
): Promise<Plan | undefined> {
  const stored = messagesByPageId(view).get(sent.id);
  if (!stored) return undefined;
  const content = contentOf(sent);
  if (await isSameContent(content, stored.content, thread)) {
    if (stored === lastMessageOf(view)) return { regenerate: true };
    // The page means its own last answer, and has not seen those that came after it.
    if (messageId === undefined) throw threadChanged();
  }
  return { replaces: stored.id, messages: [{ id: editedId(sent.id), content }] };
}

function unansweredBefore(last: UiMessage, { messages }: ChatRequest): UiMessage[] {
  const from = messages.findLastIndex(({ role }) => role === 'assistant') + 1;
  return messages.slice(from).filter((message) => message.role === 'user' && message !== last);
}

/** A page keeps an edit that was refused or never arrived, with no answer after it. */
async function isAnyChanged(sent: readonly UiMessage[], view: ThreadView, files: Files): Promise<boolean> {
  const stored = messagesByPageId(view);
  for (const message of sent) {
    const known = stored.get(message.id);
    if (known && !(await isSameContent(contentOf(message), known.content, files))) return true;
  }
  return false;
}

function additionTo(held: HeldThread, request: ChatRequest, note: (code: keyof typeof NOTICES) => void): Plan {
  const messages = request.messages.filter(({ role }) => role !== 'system');
  const from = messages.findLastIndex(({ role, id }) => role !== 'user' || held.hasMessage(id)) + 1;
  const fresh = new Map(messages.slice(from).map((each) => [each.id, { id: each.id, content: contentOf(each) }]));
  const shownLast = messages.slice(0, from).findLast(({ role }) => role === 'user');
  const isUpToDate = shownLast
    ? shownLast.id === pageIdOf(held.lastMessageId ?? '')
    : !request.isWhole || held.lastMessageId === undefined;
  if (fresh.size === 0) {
    if (isUpToDate) return { regenerate: true };
    throw threadChanged();
  }
  if (!isUpToDate) note(held.isKept ? 'history-differs' : 'history-not-kept');
  // A new message ends the turn before it: what that still asks is cancelled, and results that the page has are kept.
  return {
    messages: [...fresh.values()],
    answers: held.interrupts.map(({ id }) => ({ id, status: 'cancelled' })),
    replies: repliesIn(toolPartsOf(messages[from - 1]?.parts), held.pendingCallIds),
    dismisses: held.pendingCallIds,
  };
}
