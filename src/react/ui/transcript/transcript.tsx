import { type ReactElement, useRef } from 'react';
import type { Message } from '../../../client.js';
import { HasOpenCards } from '../cards/card-slot.js';
import { useChat } from '../chat-context.js';
import { Button, IconButton } from '../controls/buttons.js';
import { scrollable } from '../markdown/slots.js';
import { useOptions } from '../options.js';
import type { WelcomeProps } from '../renderers.js';
import { useRunFields } from '../use-run-fields.js';
import { Ending } from './ending.js';
import { KeepPlace } from './keep-place.js';
import { Turn } from './turn.js';
import { ExtrasContext, useExtras } from './use-extras.js';
import { useFollowing } from './use-following.js';
import { useRecentTurns } from './use-recent-turns.js';
import { Welcome } from './welcome.js';

export interface TranscriptProps {
  /** Prompts to start with, offered until the person has sent a message. */
  readonly suggestions?: WelcomeProps['suggestions'] | undefined;
}

/** Shows the thread's messages and cards, and scrolls as an answer grows. It must be inside a `<ChatRoot>`. */
export function Transcript({ suggestions = [] }: TranscriptProps): ReactElement {
  const { labels, components } = useOptions();
  const { goToEnd } = useChat();
  const { messages, status } = useRunFields('messages', 'status');
  const [extras, calls] = useExtras(messages);
  const { turns, showEarlier } = useRecentTurns(messages, status !== 'loading');
  const scroller = useRef<HTMLDivElement>(null);
  const isAtEnd = useFollowing(scroller, showEarlier);

  const Greeting = components.Welcome ?? Welcome;
  const isNew = status === 'idle' && turns.at(-1)?.[0]?.role !== 'user';
  const last = messages.at(-1);
  const lastPhase = status === 'running' || status === 'idle' ? status : 'unfinished';
  function turnElement(turn: readonly Message[], at: number): ReactElement {
    const isLast = at === turns.length - 1;
    const own = turn.flatMap(({ id }) => calls.get(id) ?? []).concat((isLast && calls.get('')) || []);
    return <Turn key={turn[0]?.id ?? ''} messages={turn} calls={own} phase={isLast ? lastPhase : 'past'} />;
  }
  function showEnd() {
    goToEnd.current?.();
    scroller.current?.focus({ preventScroll: true });
  }

  return (
    <div className="agui-transcript">
      <div ref={scroller} className="agui-scroller" {...scrollable(labels.conversation)} role="log" aria-live="off">
        <div className="agui-column" data-new={isNew || undefined}>
          {showEarlier && (
            <Button variant="quiet" onClick={showEarlier}>
              {labels.showEarlier}
            </Button>
          )}
          <ExtrasContext.Provider value={extras}>
            <HasOpenCards.Provider value={extras.hasOpenCards}>
              <KeepPlace scroller={scroller} first={turns[0]?.[0]?.id}>
                {turns.map(turnElement)}
              </KeepPlace>
            </HasOpenCards.Provider>
          </ExtrasContext.Provider>
          {isNew && <Greeting suggestions={suggestions} />}
          <Ending isWriting={last?.role === 'assistant' && Boolean(last.content) && !last.toolCalls?.length} />
        </div>
      </div>
      {!isAtEnd && <IconButton icon="down" label={labels.goToEnd} variant={undefined} onClick={showEnd} />}
    </div>
  );
}
