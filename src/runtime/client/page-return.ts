import { listen, undoAll } from './listen.js';

/** Calls `listener` when the page is back online, visible again or restored by Back. Returns the undoing function. */
export function onPageReturn(listener: () => void): () => void {
  const { document } = globalThis as { document?: EventTarget & { visibilityState: string } };
  const ifVisible = () => document?.visibilityState === 'hidden' || listener();
  // The first `pageshow` of a page is its load, when nothing has been missed.
  const ifRestored = ({ persisted }: Event & { persisted?: boolean }) => persisted === false || listener();
  return undoAll(
    listen(globalThis, 'online', listener),
    listen(globalThis, 'pageshow', ifRestored),
    listen(document, 'visibilitychange', ifVisible),
  );
}

/** jsdom, where apps test their components, has no such entries. */
export function wasReloaded(): boolean {
  const [navigation] = performance.getEntriesByType?.('navigation') ?? [];
  return (navigation as { type?: string } | undefined)?.type === 'reload';
}
