import { withoutQuery } from '../worker-channel.js';

export interface PrecachedFile {
  /** Relative to the worker's script. */
  readonly url: string;
  /** The first eight bytes of the file's SHA-256, in hex. */
  readonly revision: string;
  /** The files of a group are stored only once a page has asked for one of them. */
  readonly group?: string | undefined;
}

/** A build of the app: the key of each of its files in the cache, by the file's URL. */
export type Build = Readonly<Record<string, string>>;

/** Keys and the cache's name are as in Workbox, so what it has stored for this scope is removed too. */
const REVISION = '__WB_REVISION__';
const NOTE = '?agui-local-builds';
const PARALLEL_DOWNLOADS = 6;

export function buildOf(files: readonly PrecachedFile[], base: string): Build {
  const keys = files.map(({ url, revision }) => `${new URL(url, base)}?${REVISION}=${revision}`);
  return Object.fromEntries(keys.map((key) => [withoutQuery(key), key]));
}

const cacheNameOf = (scope: string) => `workbox-precache-v2-${scope}`;

/** Removes what a `PrecacheStore` has stored. The app's own Workbox may use the same cache, with longer revisions. */
export async function removePrecache(scope: string): Promise<void> {
  const cacheName = cacheNameOf(scope);
  if (!(await caches.match(scope + NOTE, { cacheName }))) return;
  const cache = await caches.open(cacheName);
  const own = (await cache.keys()).filter(({ url }) => url.includes(NOTE) || /_=[\da-f]{16}$/.test(url));
  await Promise.all(own.map((request) => cache.delete(request)));
}

/** The files of every build of one app. A file that builds share is stored once. */
export class PrecacheStore {
  readonly #name: string;
  readonly #noteKey: string;

  constructor(scope: string) {
    this.#name = cacheNameOf(scope);
    this.#noteKey = scope + NOTE;
  }

  async read(key: string | undefined): Promise<Response | undefined> {
    return key ? caches.match(key, { cacheName: this.#name, ignoreVary: true }) : undefined;
  }

  async keys(): Promise<string[]> {
    const requests = await (await this.#open()).keys();
    return requests.map(({ url }) => url).filter((key) => !key.startsWith(this.#noteKey));
  }

  /**
   * Downloads the build's files that are missing, and throws if one cannot be had. Long after a deploy the server may
   * hold another build under the same names, which `verify` guards against.
   */
  async fill(build: Build, { verify }: { verify: boolean }): Promise<void> {
    const stored = new Set(await this.keys());
    const missing = Object.values(build).filter((key) => !stored.has(key));
    const cache = await this.#open();
    const downloadRest = async () => {
      for (let key = missing.pop(); key; key = missing.pop()) await cache.put(key, await download(key, verify, stored));
    };
    await Promise.all(Array.from({ length: PARALLEL_DOWNLOADS }, downloadRest));
  }

  async remove(keys: readonly string[]): Promise<void> {
    const cache = await this.#open();
    await Promise.all(keys.map((key) => cache.delete(key)));
  }

  /** One JSON value, kept with the files so that it goes when they do. */
  async readNote<Note>(): Promise<Note | undefined> {
    return (await this.read(this.#noteKey))?.json();
  }

  async writeNote(note: unknown): Promise<void> {
    await (await this.#open()).put(this.#noteKey, new Response(JSON.stringify(note)));
  }

  /** Remembers that a page has asked for a group of files. It holds for later builds too. */
  async want(group: string): Promise<void> {
    await (await this.#open()).put(this.#wantKey(group), new Response());
  }

  async isWanted(group: string): Promise<boolean> {
    return (await this.read(this.#wantKey(group))) !== undefined;
  }

  #wantKey(group: string): string {
    return `${this.#noteKey}&wanted=${encodeURIComponent(group)}`;
  }

  /** Opened for each use: a page may delete the cache, and an older handle would not show it. */
  #open(): Promise<Cache> {
    return caches.open(this.#name);
  }
}

async function download(key: string, verify: boolean, stored: ReadonlySet<string>): Promise<Response> {
  const url = withoutQuery(key);
  const response = await fetch(url, { cache: 'reload' });
  if (!response.ok) throw new Error(`[agui-local] ${url} cannot be precached: HTTP ${response.status}.`);
  const bytes = await response.arrayBuffer();
  if (verify || response.headers.get('content-type')?.includes('html')) {
    const found = `${url}?${REVISION}=${await revisionOf(bytes)}`;
    // Hosts may add to a page. But in mid-deploy they also send the last build's, or one in place of a missing file.
    if (found !== key && (verify || stored.has(found) || /\.(?!html?$)\w+$/.test(url))) {
      throw new Error(`[agui-local] ${url} cannot be precached: it is not the file that was built.`);
    }
  }
  // A copy, since a response that was redirected cannot answer a navigation.
  return new Response(bytes, { headers: response.headers });
}

async function revisionOf(bytes: ArrayBuffer): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes), 0, 8);
  return [...digest].map((byte) => byte.toString(16).padStart(2, '0')).join('');
}
