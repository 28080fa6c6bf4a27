import type { Message } from '@ag-ui/core';
import { upgradeBinaryParts } from './legacy.js';
import { keepResultsWithCalls } from './result-order.js';

/** The history as a server that keeps no threads wants it. Activity is for display only. */
export function outgoingHistory(messages: readonly Message[]): Message[] {
  return keepResultsWithCalls(messages.filter(({ role }) => role !== 'activity')).map(
    (message) => ({ ...message, content: upgradeBinaryParts(message.content) }) as Message,
  );
}
