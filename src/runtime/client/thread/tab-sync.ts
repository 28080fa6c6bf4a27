import type { BackendThread } from '../backends/backend.js';
import { undoAll } from '../listen.js';
import { randomId } from '../messages.js';
import { onPageReturn, wasReloaded } from '../page-return.js';
import type { Tabs } from '../tabs.js';
import { type Input, isOnItsWay } from './state.js';

/** How long another tab has to say where its command has got, before this one looks for itself. */
const LOOK_DELAY_MS = 1500;
const FIRST_BACKOFF_MS = 1000;
const MAX_BACKOFF_MS = 30_000;

/** Tells other tabs what this page's commands did, and keeps a thread that is on screen up to date. It only reads. */
export class TabSync {
  readonly #thread: BackendThread;
  readonly #tabs: Tabs;
  /** Made at the first command, as a server's render may use nothing random. */
  #id: string | undefined;
  /** The tabs that have sent a command, and have yet to say where it has got. */
  readonly #awaited = new Set<string | undefined>();
  #isWatched = false;
  /** What the thread is doing comes of a command from this page. */
  #isAuthor = false;
  #backoffMs = FIRST_BACKOFF_MS;
  #cancelLook: (() => void) | undefined;

  constructor(thread: BackendThread, tabs: Tabs) {
    this.#thread = thread;
    this.#tabs = tabs;
  }

  /** Returns the function that ends this. */
  watch(): () => void {
    const { threadId, state, dispatch } = this.#thread;
    const look = () => dispatch({ type: 'news' });
    const stopListening = undoAll(
      onPageReturn(look),
      this.#tabs.listen(({ threadId: changedId, cursor, sender, hasMore }, isOwn) => {
        if (changedId !== threadId || isOwn) return;
        if (cursor === undefined) return this.#awaitCursor(sender);
        // A cursor that another command has led to says nothing of the one that is awaited.
        if (!hasMore) this.#awaited.delete(sender);
        if (this.#awaited.size === 0) this.#lookAfter(undefined);
        dispatch({ type: 'news', cursor: cursor ?? undefined });
      }),
    );
    this.#isWatched = true;
    // What the page sent just before its reload may reach the host after this page has loaded the thread.
    if (wasReloaded()) this.#awaitCursor('the page before');
    // While nobody watched, no other tab was heard.
    if (state.link.phase !== 'open' && this.#thread.endpoint.history === 'host') look();
    return () => {
      this.#isWatched = false;
      this.#lookAfter(undefined);
      stopListening();
    };
  }

  onInput(input: Input): void {
    const { threadId, endpoint, state } = this.#thread;
    if (endpoint.history === 'page') return;
    if (input.type === 'sent' || input.type === 'undelivered') {
      // This page may be gone before it learns what the command did, or may never learn it.
      this.#isAuthor = true;
      this.#id ??= randomId();
      this.#tabs.announce({ threadId, sender: this.#id });
    } else if (input.type === 'update' && this.#isAuthor && input.update.status?.cursor) {
      const hasMore = state.pending.some(isOnItsWay);
      this.#tabs.announce({ threadId, cursor: input.update.status.cursor, sender: this.#id, hasMore });
    } else if (input.type === 'ended') {
      this.#isAuthor &&= state.link.phase !== 'idle' || state.pending.length > 0;
      this.#backoffMs = FIRST_BACKOFF_MS;
    } else if (input.type === 'broke' && this.#isWatched && endpoint.history === 'host') {
      this.#lookAfter(this.#backoffMs);
      this.#backoffMs = Math.min(2 * this.#backoffMs, MAX_BACKOFF_MS);
    } else if (input.type === 'close') this.#lookAfter(undefined);
  }

  #awaitCursor(sender: string | undefined): void {
    this.#awaited.add(sender);
    this.#lookAfter(LOOK_DELAY_MS);
  }

  #lookAfter(ms: number | undefined): void {
    const { endpoint, dispatch } = this.#thread;
    this.#cancelLook?.();
    const look = () => {
      this.#awaited.clear();
      if (endpoint.history !== 'page') dispatch({ type: 'news' });
    };
    this.#cancelLook = ms === undefined ? undefined : endpoint.timers.after(ms, look, { isBackground: true });
  }
}
