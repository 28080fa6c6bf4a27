import type { StoredRecords, ThreadKey, ThreadVersion } from '../session-store.js';
import { firstUnread, parseChunks, sum } from '../thread-head.js';

/** PostgreSQL's text holds no NUL and no half of a surrogate pair, so text is stored with the escapes of JSON. */
export const escapeText = (text: string): string => JSON.stringify(text).slice(1, -1);
export const unescapeText = (stored: string): string => JSON.parse(`"${stored}"`);

export const versionValues = (version: ThreadVersion | undefined): [creation: string | null, count: number] =>
  version ? [escapeText(version.creation), version.count] : [null, 0];

const BYTEA_TYPE = 17;

/**
 * A `bytea[]` in PostgreSQL's binary form, which `pg` sends as it is. Given an array, it would make one string of
 * hexadecimal digits, and no string is long enough for 256 MiB.
 */
export function byteaArray(items: readonly Uint8Array[]): Uint8Array {
  // One dimension, no nulls, the type of the items, their number, and the index of the first.
  const header = [1, 0, BYTEA_TYPE, items.length, 1];
  const bytes = new Uint8Array(4 * header.length + sum(items.map(({ length }) => 4 + length)));
  const view = new DataView(bytes.buffer);
  let at = 0;
  function writeInteger(value: number): void {
    view.setInt32(at, value);
    at += 4;
  }
  for (const value of header) writeInteger(value);
  for (const item of items) {
    writeInteger(item.length);
    bytes.set(item, at);
    at += item.length;
  }
  return bytes;
}

/** What `agui_read` gives: the thread's version, beside each unread chunk or beside none. */
export interface LogRow {
  readonly creation: string | null;
  readonly count: number;
  readonly records: string | null;
}

export function recordsIn(rows: LogRow[], { threadId }: ThreadKey, since?: ThreadVersion): StoredRecords | undefined {
  if (!rows[0]?.creation) return undefined;
  const head = { threadId, creation: rows[0].creation, count: rows[0].count };
  const chunks = rows.flatMap(({ records }) => records ?? []);
  return parseChunks(head, firstUnread(head, since), chunks);
}

/**
 * Stands for a thread in notifications, which are short, and which any user of the database may hear. It is FNV-1a:
 * two threads that share one only cause each other a needless look.
 */
export function topicOf(name: string): string {
  let hash = 0x811c9dc5;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193);
  return (hash >>> 0).toString(36);
}
