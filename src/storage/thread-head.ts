import type { Append, StoredRecords, ThreadSummary, ThreadVersion } from './session-store.js';
import { StorageError } from './storage-error.js';

/** Every store keeps one head per thread, and one chunk of JSON text per append. */
export interface ThreadHead extends ThreadVersion, ThreadSummary {}

/** The head after an append, or undefined if the writer has lost the compare-and-set. */
export function nextHead(threadId: string, head: ThreadHead | undefined, append: Append): ThreadHead | undefined {
  const { expected, records, time, title = '' } = append;
  if (head?.creation !== expected?.creation || head?.count !== expected?.count) return undefined;
  if (head) return { ...head, count: head.count + records.length, title: head.title || title, updatedAt: time };
  const creation = crypto.getRandomValues(new BigUint64Array(2)).join('-');
  return { threadId, creation, count: records.length, title, createdAt: time, updatedAt: time };
}

export function firstUnread(head: ThreadHead, since: ThreadVersion | undefined): number {
  return since && since.creation === head.creation && since.count <= head.count ? since.count : 0;
}

export function parseChunks(head: ThreadHead, from: number, chunks: readonly string[]): StoredRecords {
  const damaged = (cause?: unknown) =>
    new StorageError('ERR_THREAD_DAMAGED', `Thread "${head.threadId}" has a missing or unreadable record.`, { cause });
  let records: unknown[];
  try {
    records = chunks.flatMap((chunk) => JSON.parse(chunk));
  } catch (cause) {
    throw damaged(cause);
  }
  if (from + records.length !== head.count) throw damaged();
  return { version: versionOf(head), from, records };
}

export function versionOf({ creation, count }: ThreadHead): ThreadVersion {
  return { creation, count };
}

export function summaryOf({ threadId, title, createdAt, updatedAt }: ThreadHead): ThreadSummary {
  return { threadId, title, createdAt, updatedAt };
}

export function newestFirst(heads: readonly ThreadHead[]): ThreadSummary[] {
  return heads.map(summaryOf).sort((a, b) => b.updatedAt - a.updatedAt);
}
