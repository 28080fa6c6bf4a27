import { markedEncoding } from '../shared/files.js';
import { isString, parseJson } from '../shared/json.js';
import type { ThreadInfo, ThreadOperation, ThreadPage } from '../shared/wire.js';
import type { Endpoint } from './endpoint.js';
import { AgUiError, errorOf } from './errors.js';
import { undoAll } from './listen.js';
import { onPageReturn } from './page-return.js';
import { Publisher, stable } from './publisher.js';
import type { Tabs } from './tabs.js';
import type { ThreadStore } from './thread/thread-store.js';
import type { ThreadExport, ThreadList, ThreadListSnapshot } from './types.js';

const PAGE_LENGTH = 50;
/** The page that started a run may be gone by its end, and then nobody announces that. */
const POLL_MS = 2000;
const LOADING: ThreadListSnapshot = { status: 'loading', threads: [], hasMore: false, error: undefined };

/** The caller's threads, kept current while anyone is subscribed. */
export function createThreadList(
  endpoint: Endpoint,
  tabs: Tabs,
  storeOf: (threadId: string) => ThreadStore | undefined,
): ThreadList {
  let current = LOADING;
  let length = PAGE_LENGTH;
  /** The refresh that is under way, and the one that follows it for all that has changed meanwhile. */
  let refreshing: Promise<void> | undefined;
  let nextRefresh: Promise<void> | undefined;
  let cancelPoll: (() => void) | undefined;
  const publisher = new Publisher(() => current, watch, endpoint.timers);

  function watch(): () => void {
    void refresh();
    return undoAll(
      tabs.listen(({ threadId, cursor }) => (!threadId || cursor !== undefined) && refresh()),
      onPageReturn(refresh),
      () => cancelPoll?.(),
    );
  }

  async function list(page?: ThreadPage): Promise<readonly ThreadInfo[]> {
    return (await endpoint.operate<{ threads: ThreadInfo[] }>({ op: 'list', ...page })).threads;
  }

  function refresh(): Promise<void> {
    if (refreshing) {
      nextRefresh ??= refreshing.then(() => {
        nextRefresh = undefined;
        return refresh();
      });
      return nextRefresh;
    }
    refreshing = load().finally(() => {
      refreshing = undefined;
    });
    return refreshing;
  }

  async function load(): Promise<void> {
    const shown = length;
    try {
      const listed = await list({ limit: shown + 1 });
      const known = new Map(current.threads.map((thread) => [thread.threadId, thread]));
      const threads = listed.slice(0, shown).map((thread) => stable(known.get(thread.threadId), thread));
      current = {
        status: 'idle',
        threads: stable(current.threads, threads),
        hasMore: listed.length > shown,
        error: undefined,
      };
    } catch (thrown) {
      current = { ...current, status: 'error', error: errorOf(thrown) };
    }
    publisher.now();
    cancelPoll?.();
    if (publisher.isWatched && current.threads.some(({ status }) => status === 'running')) {
      cancelPoll = endpoint.timers.after(POLL_MS, refresh, { isBackground: true });
    }
  }

  async function change(operation: ThreadOperation & { threadId: string }): Promise<void> {
    const { op, threadId } = operation;
    const deleted = op === 'delete' && endpoint.history === 'host' ? storeOf(threadId) : undefined;
    let isDeleted = false;
    deleted?.disconnect({ type: 'deleting' });
    try {
      await endpoint.operate(operation);
      isDeleted = true;
    } finally {
      deleted?.dispatchNow({ type: 'delete-ended', isDeleted });
      // A request whose reply is lost may have taken effect all the same.
      tabs.announce(op === 'delete' ? { threadId, cursor: null } : {});
    }
    // The announcement has already made a watched list load again.
    await (nextRefresh ?? refreshing);
  }

  return {
    getSnapshot: () => publisher.snapshot,
    getServerSnapshot: () => LOADING,
    subscribe: (listener) => publisher.subscribe(listener),
    list,
    loadMore() {
      if (current.hasMore) length = current.threads.length + PAGE_LENGTH;
      return refresh();
    },
    rename: (threadId, title) => change({ op: 'rename', threadId, title }),
    delete: (threadId) => change({ op: 'delete', threadId }),
    export: (threadId, options) => endpoint.operate({ op: 'export', threadId, files: options?.files }),
    async import(exported, options) {
      const { threadId: ownId, title, status, messages, notices, state, subagents } = await readExport(exported);
      const threadId = options?.threadId ?? ownId;
      const operation = { op: 'import', threadId, title, status, messages, notices, state, subagents } as const;
      // Any other server might take a body with messages for a run.
      if (endpoint.history !== 'host') await list({ limit: 1 });
      const info = await endpoint.operate<ThreadInfo>(operation).finally(() => {
        storeOf(threadId)?.dispatch({ type: 'news' });
        tabs.announce({ threadId, cursor: null });
      });
      await (nextRefresh ?? refreshing);
      return info;
    },
  };
}

/** Editors and shells save JSON with a byte-order mark, and some as UTF-16. */
async function readExport(given: ThreadExport | string | Blob): Promise<ThreadExport> {
  const bytes = 'arrayBuffer' in Object(given) && new Uint8Array(await (given as Blob).arrayBuffer());
  const text = bytes ? new TextDecoder(markedEncoding(bytes)).decode(bytes) : given;
  const exported = Object(isString(text) ? parseJson(text.trim()) : text);
  if (Array.isArray(exported.messages)) return exported;
  throw new AgUiError('ERR_INVALID_RUN_INPUT', 'This is not an exported thread, or not the whole of one.');
}
