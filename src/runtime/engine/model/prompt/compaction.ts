import type { Notice } from '../../events/events.js';
import type { Summary } from '../../log/records.js';
import type { ThreadFiles } from '../../run-context.js';
import type { ConversationMessage } from '../conversation.js';
import { notice } from '../notices.js';
import { rewritten, textPiece } from './content.js';
import { withFilesAsText } from './file-parts.js';
import { clip, messageTokens, tokensOf } from './tokens.js';

type Messages = readonly ConversationMessage[];

export interface Compacted {
  readonly messages: Messages;
  readonly notices: readonly Notice[];
}

export interface Summaries {
  /** Those that the thread has. */
  readonly known: readonly Summary[];
  /** Summarises `messages`, which follow those of `earlier`, and records the result under `key`. */
  make(messages: Messages, earlier: Summary | undefined, covers: Pick<Summary, 'count' | 'key'>): Promise<Summary>;
}

/** One message may fill this share of the room, and what follows a new summary this share, so that a summary lasts. */
const MESSAGE_SHARE = 1 / 3;
const RECENT_SHARE = 1 / 2;
const MIN_MESSAGE_TOKENS = 24;
const CALLS_SUMMARISED = '[Called tools. The summary above has their results.]';

/** The message that is being answered. It is never shortened or summarised. */
export function latestMessage(messages: Messages): ConversationMessage | undefined {
  return messages.findLast(({ role }) => role === 'user');
}

/**
 * Fits a conversation into `maxTokens`, with the least loss that does it: it shortens oversized messages, then puts a
 * summary in place of the oldest ones, and at last shortens all. The result is too long only if nothing is left to cut.
 */
export async function compact(
  messages: Messages,
  maxTokens: number,
  summaries: Summaries,
  files: ThreadFiles,
): Promise<Compacted> {
  const messageLimit = Math.max(MIN_MESSAGE_TOKENS, maxTokens * MESSAGE_SHARE);
  const coverable = messages.length - (messages.at(-1)?.role === 'tool' ? 0 : 1);
  const earlier = summaries.known
    .toSorted((a, b) => a.count - b.count)
    .findLast(({ count, key }) => count <= coverable && keyOf(messages, count) === key);
  for (const summary of earlier ? [undefined, earlier] : [undefined]) {
    for (const limit of [Number.POSITIVE_INFINITY, messageLimit]) {
      const least = unsummarised(messages, summary).reduce(
        (sum, each) => sum + Math.min(limit, messageTokens(each)),
        0,
      );
      const view = least <= maxTokens && (await viewOf(messages, summary, limit, files));
      if (view && tokensOf(view.messages) <= maxTokens) return view;
    }
  }

  const from = earlier?.count ?? 0;
  const count = recentStart(messages, maxTokens * RECENT_SHARE, messageLimit);
  const latest = latestMessage(messages);
  const oldest = messages.slice(from, count);
  const summary = oldest.some((message) => message !== latest)
    ? await summaries.make(oldest, earlier, { count, key: keyOf(messages, count) })
    : earlier;
  for (let limit = messageLimit; ; limit /= 2) {
    const view = await viewOf(messages, summary, limit, files);
    if (tokensOf(view.messages) <= maxTokens) return view;
    if (limit / 2 >= MIN_MESSAGE_TOKENS) continue;
    // The last step has too many calls to fit, however short each is. If there is room for a summary of them, it serves.
    const rest = messages.slice(summary?.count);
    if (rest.at(-1)?.role !== 'tool' || tokensOf([latest ?? []].flat()) > maxTokens * RECENT_SHARE) return view;
    const whole = await summaries.make(rest, summary, {
      count: messages.length,
      key: keyOf(messages, messages.length),
    });
    return viewOf(messages, whole, messageLimit, files);
  }
}

/** The size is in it, so that a summary never stands in for copies from which `prepareStep` has taken something out. */
function keyOf(messages: Messages, count: number): string {
  return `${messages[0]?.id}/${messages[count - 1]?.id}/${tokensOf(messages.slice(0, count))}`;
}

/** Where the messages that fit in `maxTokens` begin: at a turn if possible, and never between a call and its result. */
function recentStart(messages: Messages, maxTokens: number, messageLimit: number): number {
  const latest = latestMessage(messages);
  let tokens = latest ? messageTokens(latest) : 0;
  let start = messages.findLastIndex(({ role }) => role !== 'tool');
  for (let at = messages.length - 1; at >= 0; at--) {
    const message = messages[at] as ConversationMessage;
    if (message !== latest) tokens += Math.min(messageLimit, messageTokens(message));
    if (tokens > maxTokens) break;
    if (message.role !== 'tool') start = at;
  }
  const turnStart = messages.findIndex(({ role }, at) => at >= start && role === 'user');
  return turnStart < 0 ? start : turnStart;
}

function unsummarised(messages: Messages, summary: Summary | undefined): Messages {
  const latest = latestMessage(messages);
  return summary ? messages.filter((message, at) => at >= summary.count || message === latest) : messages;
}

async function viewOf(
  messages: Messages,
  summary: Summary | undefined,
  messageLimit: number,
  files: ThreadFiles,
): Promise<Compacted> {
  const latest = latestMessage(messages);
  const notices: Notice[] = [];
  const kept: ConversationMessage[] = [];
  for (const message of unsummarised(messages, summary)) {
    const isOversized = message !== latest && messageTokens(message) > messageLimit;
    if (isOversized) notices.push(notice('message-shortened', message.id));
    kept.push(
      isOversized ? rewritten(await withFilesAsText(message, files), (text) => clip(text, messageLimit)) : message,
    );
  }
  if (!summary) return { messages: kept, notices };

  const lastId = messages[summary.count - 1]?.id;
  // A prompt that ended with the question would have the model make its calls again.
  if (summary.count === messages.length) {
    kept.push({ role: 'assistant', id: `calls-${lastId}`, content: '', parts: [textPiece(CALLS_SUMMARISED)] });
  }
  const content = `[A summary of the conversation so far. Its messages no longer fit.]\n${clip(summary.text, messageLimit)}`;
  return {
    messages: [{ role: 'user', id: `summary-${lastId}`, content }, ...kept],
    notices: [notice(summary.isExcerpt ? 'history-shortened' : 'history-summarised', lastId), ...notices],
  };
}
