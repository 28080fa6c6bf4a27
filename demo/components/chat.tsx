import { useAgUiRun, useInterrupt } from 'agui-local/react';
import { type ReactElement, useEffect, useRef } from 'react';
import { Announcer } from './announcer.js';
import { ApprovalCard } from './approval-card.js';
import { Composer } from './composer.js';
import { DatePickers } from './date-picker.js';
import { QuestionCard } from './question-card.js';
import { Transcript } from './transcript.js';
import { TurnEnding } from './turn-ending.js';
import { type Suggestion, Welcome } from './welcome.js';

export interface ChatProps {
  readonly suggestions?: readonly Suggestion[] | undefined;
  /** Shown under an error: where to look for its cause. */
  readonly errorHint?: string | undefined;
}

/** The provider's conversation, with everything that a person needs to carry it on. */
export function Chat({ suggestions, errorHint }: ChatProps): ReactElement {
  const { status, asked, isEmpty } = useAgUiRun(({ status, messages }) => ({
    status,
    asked: messages.findLast(({ role }) => role === 'user')?.id,
    isEmpty: status === 'idle' && messages.length === 0,
  }));
  const scroller = useRef<HTMLDivElement>(null);
  const input = useRef<HTMLTextAreaElement>(null);
  const usesKeyboard = useRef(false);

  // The scroller runs bottom-up, so it follows new text by itself, and 0 is its end.
  useEffect(() => {
    if (asked && scroller.current) scroller.current.scrollTop = 0;
  }, [asked]);

  // A button that has done its job disappears, and takes the focus with it. After a tap, leave the keyboard down.
  useEffect(() => {
    const page = input.current?.ownerDocument;
    if (status !== 'loading' && usesKeyboard.current && page?.activeElement === page?.body) input.current?.focus();
  }, [status]);

  return (
    <section
      className="chat"
      aria-label="Chat"
      onKeyDownCapture={() => {
        usesKeyboard.current = true;
      }}
      onPointerDownCapture={() => {
        usesKeyboard.current = false;
      }}
    >
      <div className="chat-scroller" ref={scroller}>
        <div className="chat-column">
          {isEmpty && <Welcome suggestions={suggestions} />}
          <Transcript />
          <Interrupts />
          <DatePickers />
          <TurnEnding errorHint={errorHint} />
        </div>
      </div>
      <Composer inputRef={input} />
      <Announcer />
    </section>
  );
}

function Interrupts(): ReactElement[] {
  const { interrupts, interrupt: next } = useInterrupt();
  return interrupts.map((interrupt) => {
    const Card = interrupt.toolCall ? ApprovalCard : QuestionCard;
    return <Card key={interrupt.toolCall?.id ?? interrupt.id} interrupt={interrupt} isNext={interrupt === next} />;
  });
}
