import type { DevtoolsFeed } from '../host/devtools-feed.js';
import { invalidInput } from '../host/host-error.js';
import type { FeedReply } from './feed-reply.js';
import { NoteStore } from './notes.js';
import { redactedEntry } from './prompts.js';
import { timelineOf } from './timeline.js';
import { watchThread } from './watch.js';

/**
 * Collects what `<AgentDevtools>` shows. Pass it as a handler's `devtools` option. Every caller can then read the
 * instructions, prompts and full errors of their own threads, so keep it for development. The Vite plugin's dev worker
 * and test agents have one already.
 *
 * @example
 * streamHandler({ agent, threads, sessions, devtools: isDev && devtoolsFeed() });
 */
export function devtoolsFeed(): DevtoolsFeed {
  const store = new NoteStore();
  return {
    watch: (key, context) => watchThread(store, key, context),
    forget: (key) => store.forget(key),
    read(key, log, policy, { turns, notesId, textCount }): FeedReply {
      if (!Number.isSafeInteger(turns) || Number(turns) < 1) {
        throw invalidInput('turns', 'must be a whole number of 1 or more');
      }
      const notes = store.find(key);
      const redaction = log.redaction.with(policy);
      const texts = notes?.table.texts.slice(notes.id === notesId ? Number(textCount) : 0) ?? [];
      return {
        ...timelineOf(log.thread.records, Number(turns), redaction, notes),
        notesId: notes?.id,
        texts: texts.map((text) => redactedEntry(text, redaction)),
      };
    },
  };
}
