import { type RefObject, useEffect, useRef } from 'react';
import { listen, undoAll } from '../../runtime/client/listen.js';
import { OPEN_CARD } from './cards/card-slot.js';
import { useChat } from './chat-context.js';
import { useRunFields } from './use-run-fields.js';

/**
 * A control that has done its job goes, and takes the focus with it. This gives the focus to the next card, or else to
 * the composer. It does so only after a key: after a tap, the phone's keyboard should stay down.
 */
export function FocusKeeper({ root }: { readonly root: RefObject<HTMLElement | null> }): null {
  const { composer } = useChat();
  const pressed = useRef<Element>(undefined);
  useRunFields('status', 'interrupts', 'answers', 'pendingCalls', 'queued');

  useEffect(() => {
    const note = ({ type, target }: Event) => {
      const isInChat = target instanceof Element && root.current?.contains(target);
      pressed.current = type === 'keydown' && isInChat ? target : undefined;
    };
    return undoAll(...['keydown', 'pointerdown'].map((type) => listen(window, type, note, { capture: true })));
  }, [root]);

  useEffect(() => {
    const control = pressed.current;
    if (!control || (control.isConnected && !control.matches(':disabled'))) return;
    if (document.activeElement !== document.body && document.activeElement !== control) return;
    pressed.current = undefined;
    // The card and not its button, so that a second Enter approves nothing.
    (root.current?.querySelector<HTMLElement>(OPEN_CARD) ?? composer.current)?.focus();
  });
  return null;
}
