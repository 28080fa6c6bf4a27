import { type RefObject, useEffect } from 'react';
import { listen, undoAll } from '../../../runtime/client/listen.js';
import { BUTTONS } from './buttons.js';

/** The longest double click that systems allow by default. */
const DOUBLE_TAP_MS = 500;
/** A finger's second tap lands near its first, which may have been at the button's edge. */
const REACH_PX = 6;

/**
 * A button's action may put another control where the button was. So for a moment after a tap, a cover lies over that
 * place. It hands a second tap to the same button if that has not moved, and to nothing else.
 */
export function useDoubleTapGuard(root: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    const frame = root.current;
    if (!frame) return;
    const cover = Object.assign(document.createElement('div'), { className: 'agui-cover' });
    let timer: ReturnType<typeof setTimeout> | undefined;

    function keepCovered() {
      clearTimeout(timer);
      timer = setTimeout(() => cover.remove(), DOUBLE_TAP_MS);
    }

    const coverButton = ({ target, detail }: MouseEvent) => {
      const button = (target as Element).closest<HTMLElement>(BUTTONS);
      // A click from a key or a script has no place on the screen.
      if (!button || detail === 0) return;
      const place = button.getBoundingClientRect();
      const origin = frame.getBoundingClientRect();
      Object.assign(cover.style, {
        left: `${place.left - origin.left - frame.clientLeft - REACH_PX}px`,
        top: `${place.top - origin.top - frame.clientTop - REACH_PX}px`,
        width: `${place.width + 2 * REACH_PX}px`,
        height: `${place.height + 2 * REACH_PX}px`,
      });
      cover.onmousedown = (event) => event.preventDefault();
      cover.onclick = () => {
        const { left, top } = button.getBoundingClientRect();
        if (button.isConnected && left === place.left && top === place.top) button.click();
        keepCovered();
      };
      frame.append(cover);
      keepCovered();
    };

    return undoAll(listen(frame, 'click', coverButton, { capture: true }), () => {
      clearTimeout(timer);
      cover.remove();
    });
  }, [root]);
}
