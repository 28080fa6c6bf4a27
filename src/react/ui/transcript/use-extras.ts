// All that the transcript shows beside its messages, sorted by message. None of it changes when text arrives.

import { createContext, useMemo } from 'react';
import type { Message, Notice, PendingCall, ToolCallView } from '../../../client.js';
import { listIn } from '../../../runtime/client/stream/result-order.js';
import { type InterruptHandle, useInterrupt } from '../../index.js';
import type { Exchange } from '../cards/exchanges.js';
import { isApproval } from '../cards/interrupts.js';
import { useRunFields } from '../use-run-fields.js';
import { useExchanges } from './use-exchanges.js';
import { type Subagents, useSubagents } from './use-subagents.js';

type ByMessage<Item> = ReadonlyMap<string | undefined, readonly Item[]>;

export interface CallExtras {
  readonly call: ToolCallView;
  interrupt?: InterruptHandle;
  pendingCall?: PendingCall;
  exchange?: Exchange | undefined;
}

export interface Extras {
  readonly questions: ByMessage<{ readonly exchange: Exchange; readonly interrupt: InterruptHandle | undefined }>;
  readonly notices: ByMessage<Notice>;
  /** The notices that name no message of the thread, by the user message of their turn. */
  readonly turnNotices: ByMessage<Notice>;
  readonly subagents: Subagents;
  readonly hasOpenCards: boolean;
}

export const ExtrasContext = /* @__PURE__ */ createContext(undefined as unknown as Extras);

export function grouped<Item>(items: readonly Item[], keyOf: (item: Item) => string | undefined): ByMessage<Item> {
  const groups = new Map<string | undefined, Item[]>();
  for (const item of items) listIn(groups, keyOf(item)).push(item);
  return groups;
}

/** The calls are apart from the rest, since they change as arguments stream. Under '' are those that no message holds. */
export function useExtras(messages: readonly Message[]): [Extras, ByMessage<CallExtras>] {
  const { interrupts } = useInterrupt();
  const exchanges = useExchanges(interrupts);
  const { toolCalls, pendingCalls, notices, noticeTurns } = useRunFields(
    'toolCalls',
    'pendingCalls',
    'notices',
    'noticeTurns',
  );
  const subagents = useSubagents();

  // biome-ignore lint/correctness/useExhaustiveDependencies: which messages exist does not change as their text grows
  const unplaced = useMemo(() => {
    const ids = new Set<string | undefined>(notices.length > 0 ? messages.map(({ id }) => id) : []);
    return notices.filter(({ messageId }) => !ids.has(messageId));
  }, [notices, messages.length]);

  const extras = useMemo(() => {
    const asked = exchanges.filter(({ callId }) => !callId);
    const questions = asked.map((exchange) => {
      const isLatest = exchange === asked.findLast(({ id }) => id === exchange.id);
      return { exchange, interrupt: interrupts.find(({ id }) => isLatest && id === exchange.id) };
    });
    const turns = new Map(notices.map((notice, at) => [notice, noticeTurns[at]]));
    return {
      questions: grouped(questions, ({ exchange }) => exchange.messageId),
      notices: grouped(notices, ({ messageId }) => messageId),
      turnNotices: grouped(unplaced, (notice) => turns.get(notice)),
      subagents,
      hasOpenCards: interrupts.some(({ pending }) => !pending) || pendingCalls.length > 0,
    };
  }, [pendingCalls, notices, noticeTurns, interrupts, exchanges, subagents, unplaced]);

  const calls = useMemo(() => {
    const calls: CallExtras[] = toolCalls.map((call) => ({ call }));
    function extrasOf({ id, name, args }: PendingCall): CallExtras {
      const known = calls.findLast(({ call, interrupt }) => call.id === id && !interrupt);
      const call = { id, name, args, status: 'waiting', messageId: '' } as ToolCallView;
      return known ?? (calls[calls.push({ call }) - 1] as CallExtras);
    }
    for (const interrupt of interrupts) {
      if (interrupt.toolCall && isApproval(interrupt)) extrasOf(interrupt.toolCall).interrupt = interrupt;
    }
    for (const pendingCall of pendingCalls) extrasOf(pendingCall).pendingCall = pendingCall;
    const approvals = grouped(exchanges, ({ callId }) => callId);
    for (const each of calls) {
      const isOwn = ({ messageId }: Exchange) => !messageId || messageId === each.call.messageId;
      each.exchange = approvals.get(each.call.id)?.findLast(isOwn);
    }
    return grouped(calls, ({ call }) => call.messageId);
  }, [toolCalls, pendingCalls, interrupts, exchanges]);

  return [extras, calls];
}
