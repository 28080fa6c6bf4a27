import { type RefObject, useRef, useState } from 'react';
import { listen, undoAll } from '../../../runtime/client/listen.js';
import { OPEN_CARD } from '../cards/card-slot.js';
import { useChat } from '../chat-context.js';
import { useBeforePaint } from '../controls/effects.js';

/** `answering`: the view stays still until these cards have their answers. */
type Reader =
  { readonly phase: 'following' | 'reading' } | { readonly phase: 'answering'; readonly cards: readonly Element[] };

/** A reader who scrolls down to within this of the end has reached it, though more text has come since. */
const NEAR_END_PX = 40;
const NEAR_TOP_PX = 200;
const ABOVE_CARD_PX = 8;

/** Keeps the end of the transcript in view for as long as the reader stays there. Returns whether they are there. */
export function useFollowing(scroller: RefObject<HTMLElement | null>, onNearTop: (() => void) | undefined): boolean {
  const { goToEnd } = useChat();
  const [isAtEnd, setIsAtEnd] = useState(true);
  const nearTop = useRef(onNearTop);
  useBeforePaint(() => {
    nearTop.current = onNearTop;
  });

  useBeforePaint(() => {
    const view = scroller.current;
    // jsdom, where apps test their chat, has neither layout nor this.
    if (!view || typeof ResizeObserver === 'undefined') return;
    let reader: Reader = { phase: 'following' };
    let lastTop = 0;
    let wasAtEnd: boolean | undefined;
    const distanceToEnd = () => view.scrollHeight - view.clientHeight - view.scrollTop;
    const offsetOf = (card: Element) => card.getBoundingClientRect().top - view.getBoundingClientRect().top;

    const become = (next: Reader) => {
      reader = next;
      // The browser's own anchoring would look like a reader who scrolls up.
      view.style.overflowAnchor = next.phase === 'following' ? 'none' : '';
    };
    const report = () => {
      lastTop = view.scrollTop;
      const isAtEnd = reader.phase === 'following' || distanceToEnd() <= NEAR_END_PX;
      // React may render again even for the same value, and this runs for every line of an answer.
      if (isAtEnd !== wasAtEnd) setIsAtEnd(isAtEnd);
      wasAtEnd = isAtEnd;
      if (lastTop < NEAR_TOP_PX && view.clientHeight > 0) nearTop.current?.();
    };

    const onResize = () => {
      const isOpen = (card: Element) => card.isConnected && card.matches(OPEN_CARD);
      if (reader.phase === 'answering' && !reader.cards.some(isOpen)) become({ phase: 'following' });
      if (reader.phase === 'reading' && distanceToEnd() <= 1) become({ phase: 'following' });
      // A greeting is read from its top.
      if (reader.phase === 'following' && !view.firstElementChild?.hasAttribute('data-new')) {
        const cards = [...view.querySelectorAll(OPEN_CARD)];
        // Cards are read from the top of the first one.
        view.scrollTop += cards[0] ? Math.max(0, offsetOf(cards[0]) - ABOVE_CARD_PX) : view.scrollHeight;
        become(cards[0] ? { phase: 'answering', cards } : reader);
      }
      report();
    };

    const onScroll = () => {
      const { scrollTop } = view;
      if (scrollTop === lastTop) return;
      const isLeaving = scrollTop < lastTop && distanceToEnd() > 1;
      if (reader.phase === 'answering') {
        if (isLeaving && reader.cards.every((card) => offsetOf(card) > view.clientHeight)) become({ phase: 'reading' });
      } else if (isLeaving) become({ phase: 'reading' });
      else if (scrollTop > lastTop && distanceToEnd() <= NEAR_END_PX) become({ phase: 'following' });
      report();
    };

    // What the reader unfolds must not be scrolled away from them.
    const onClick = ({ target }: Event) => {
      if (reader.phase === 'following' && (target as Element).closest('summary')) become({ phase: 'reading' });
    };

    goToEnd.current = () => {
      become({ phase: 'following' });
      view.scrollTop = view.scrollHeight;
      report();
    };
    const observer = new ResizeObserver(onResize);
    for (const element of [view, ...view.children]) observer.observe(element);
    return undoAll(listen(view, 'scroll', onScroll), listen(view, 'click', onClick), () => {
      goToEnd.current = undefined;
      observer.disconnect();
    });
  }, [scroller, goToEnd]);
  return isAtEnd;
}
