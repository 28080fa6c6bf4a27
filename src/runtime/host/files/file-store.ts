import { keyText, type SessionStore, type StoredFile, type ThreadKey } from '../../../storage/session-store.js';
import { RunFailure } from '../../engine/failures.js';
import type { LogRecord } from '../../engine/log/records.js';
import type { ThreadFiles } from '../../engine/run-context.js';
import { randomId } from '../random-id.js';

export type UseStore = <T>(work: (sessions: SessionStore) => Promise<T>) => Promise<T>;

/** The id comes from the bytes, so that a thread keeps them once. An insecure origin has no digest. */
export async function fileOf(bytes: Uint8Array): Promise<StoredFile> {
  if (!crypto.subtle) return { id: randomId('file'), bytes };
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes as Uint8Array<ArrayBuffer>));
  return { id: `file_${Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('')}`, bytes };
}

/** The files that came with one command, by id. */
export type IncomingFiles = Map<string, Uint8Array>;

/**
 * The host's way to the files of its threads. Those of a command wait here, and are stored in the same transaction as
 * the first record that refers to them. A refusal or a crash therefore leaves both or neither.
 */
export class FileStore {
  readonly #use: UseStore;
  readonly #incoming = new Map<IncomingFiles, string>();

  constructor(use: UseStore) {
    this.#use = use;
  }

  /** Whatever is put into `files` waits for the thread's records until `storing` has settled. */
  hold(key: ThreadKey, files: IncomingFiles, storing: Promise<unknown>): void {
    const forget = () => this.#incoming.delete(files);
    this.#incoming.set(files, keyText(key));
    storing.then(forget, forget);
  }

  /** The waiting files that are to be stored with these records. */
  toStoreWith(key: ThreadKey, records: readonly LogRecord[]): StoredFile[] | undefined {
    const waiting = this.#incoming.size > 0 && this.#waiting(key);
    if (!waiting || waiting.size === 0) return undefined;
    const json = JSON.stringify(records);
    return [...waiting].flatMap(([id, bytes]) => (json.includes(id) ? { id, bytes } : []));
  }

  of(key: ThreadKey): ThreadFiles {
    return {
      write: async (bytes) => {
        const file = await fileOf(bytes);
        if (await this.#use((sessions) => sessions.addFile(key, file))) return file.id;
        throw new RunFailure('ERR_THREAD_NOT_FOUND');
      },
      read: async (id) => this.#waiting(key).get(id) ?? this.#use((sessions) => sessions.readFile(key, id)),
    };
  }

  #waiting(key: ThreadKey): IncomingFiles {
    const name = keyText(key);
    return new Map([...this.#incoming].flatMap(([files, thread]) => (thread === name ? [...files] : [])));
  }
}
