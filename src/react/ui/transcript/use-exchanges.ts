import { useEffect, useMemo } from 'react';
import { orKnown } from '../../../runtime/client/stream/message-list.js';
import { type InterruptHandle, useAgUiRun } from '../../index.js';
import { type Exchange, exchangeOf } from '../cards/exchanges.js';
import { isApproval } from '../cards/interrupts.js';
import { useChat } from '../chat-context.js';
import { useKept } from '../memory.js';
import { useRunFields } from '../use-run-fields.js';

/** The questions and approvals that the chat has shown in this thread, with their answers. It saves each change. */
export function useExchanges(interrupts: readonly InterruptHandle[]): readonly Exchange[] {
  const { memory } = useChat();
  const kept = useKept(memory, 'exchanges');
  const { answers } = useRunFields('answers');
  const places = useAgUiRun(({ messages, toolCalls }) =>
    interrupts.map((interrupt) => {
      if (isApproval(interrupt) && interrupt.toolCall)
        return toolCalls.findLast(({ id }) => id === interrupt.toolCall?.id)?.messageId;
      // Some servers use one id for every question, so only a question that is still in the last turn keeps its place.
      const turnStart = messages.findLastIndex(({ role }) => role === 'user');
      const turn = messages.slice(Math.max(0, turnStart));
      const known = kept.findLast(({ id }) => id === interrupt.id);
      const isKnown = known && (interrupt.pending || turn.some(({ id }) => id === known.messageId));
      return isKnown ? known.messageId : messages.at(-1)?.id;
    }),
  );
  const exchanges = useMemo(() => {
    const open = interrupts.map((interrupt, at) =>
      exchangeOf(
        interrupt,
        places[at],
        answers.find(({ interruptId }) => interruptId === interrupt.id),
      ),
    );
    const isSame = (one: Exchange, other: Exchange) =>
      one.messageId === other.messageId &&
      (one.callId ? one.callId === other.callId : one.id === other.id && one.question === other.question);
    const updated = kept.map((old) => open.find((each) => isSame(each, old)) ?? old);
    return orKnown(kept, [...updated, ...open.filter((each) => !updated.includes(each))]);
  }, [interrupts, answers, places, kept]);

  useEffect(() => {
    // While a page hydrates, `kept` is not yet what was stored.
    if (exchanges !== kept && kept === memory.kept.exchanges) memory.update({ exchanges });
  }, [memory, exchanges, kept]);
  return exchanges;
}
