import { type ReactElement, type ReactNode, useEffect, useId, useRef } from 'react';

interface PromptCardProps {
  readonly kind: string;
  readonly title: string;
  /** Of several cards, this is the one to answer now. */
  readonly isNext: boolean;
  readonly children: ReactNode;
}

/** Something that the agent is waiting on. The card takes the focus, not its button: a stray Enter must decide nothing. */
export function PromptCard({ kind, title, isNext, children }: PromptCardProps): ReactElement {
  const card = useRef<HTMLElement>(null);
  const titleId = useId();
  useEffect(() => {
    const focused = card.current?.ownerDocument.activeElement;
    // Someone who is typing, or is busy elsewhere on the page, keeps their place.
    const isFree = focused?.matches('body, main, .prompt-card *, .composer :is(button, textarea:placeholder-shown)');
    if (isNext && isFree && !card.current?.matches(':focus-within')) card.current?.focus();
  }, [isNext]);
  return (
    <section className="prompt-card" ref={card} tabIndex={-1} aria-labelledby={titleId}>
      <p className="prompt-card-kind">{kind}</p>
      <h3 id={titleId}>{title}</h3>
      {children}
    </section>
  );
}
