import { useEffect, useState } from 'react';
import type { Message } from '../../../client.js';
import { listen } from '../../../runtime/client/listen.js';

const FIRST_TURNS = 4;
const MORE_TURNS = 10;

/** The index at which the `count` turns before `end` begin. */
function startOf(messages: readonly Message[], end: number, count: number): number {
  let [at, left] = [end, count];
  while (at > 0 && left > 0) if (messages[--at]?.role === 'user') left--;
  return at;
}

interface RecentTurns {
  readonly turns: readonly (readonly Message[])[];
  /** Undefined once every message is shown. */
  readonly showEarlier: (() => void) | undefined;
}

/** On a layout without Latin letters, only `code` says that the key is F. */
const opensSearch = ({ key, code, ctrlKey, metaKey }: KeyboardEvent) =>
  key === 'F3' || ((ctrlKey || metaKey) && (key.toLowerCase() === 'f' || code === 'KeyF'));

/** A long thread opens with its last turns alone. A turn that has been shown stays. */
export function useRecentTurns(messages: readonly Message[], isLoaded: boolean): RecentTurns {
  const [shownFrom, showFrom] = useState(Number.POSITIVE_INFINITY);
  const recent = startOf(messages, messages.length, FIRST_TURNS);
  // Messages that come or go before it may leave `shownFrom` in the middle of a turn.
  const start = shownFrom < recent ? startOf(messages, shownFrom + 1, 1) : recent;
  if (isLoaded && messages.length > 0 && start < shownFrom) showFrom(start);

  // The browser's search finds only what is in the page.
  useEffect(() => listen(window, 'keydown', (event: KeyboardEvent) => opensSearch(event) && showFrom(0)), []);

  const turns: Message[][] = [[]];
  for (const message of messages.slice(start)) {
    if (message.role === 'user' && turns[0]?.length) turns.push([]);
    turns.at(-1)?.push(message);
  }
  return { turns, showEarlier: start > 0 ? () => showFrom(startOf(messages, start, MORE_TURNS)) : undefined };
}
