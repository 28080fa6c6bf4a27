import { rangeOf } from '../byte-range.js';
import { type PageReport, type PrecacheStatus, withoutQuery } from '../worker-channel.js';
import { KeptBuilds } from './precache-builds.js';
import { fileAt, scriptsOf, standInFor } from './precache-documents.js';
import { type Build, buildOf, type PrecachedFile, PrecacheStore } from './precache-store.js';
import { type WorkerFetchEvent, type WorkerScope, workerScope } from './worker-scope.js';

export interface PrecacheList {
  readonly id: string;
  readonly files: readonly PrecachedFile[];
}

/** The Vite plugin adds a call of this to the worker's entry. */
export function precacheApp(list: PrecacheList): void {
  const worker = workerScope();
  if (!worker) return;
  const precache = new Precache(worker, list);
  worker.addEventListener('install', (event) => event.waitUntil(precache.install()));
  worker.addEventListener('activate', (event) => event.waitUntil(precache.takeOver()));
  worker.addEventListener('fetch', (event) => {
    const response = precache.answer(event);
    if (response) event.respondWith(response);
  });
  worker.agUiLocalPrecaches = true;
}

class Precache {
  readonly #scope: string;
  readonly #files: readonly PrecachedFile[];
  readonly #build: Build;
  /** The group of each file that has one, by its URL. */
  readonly #groups = new Map<string, string>();
  #lastFill: Promise<unknown> = Promise.resolve();
  readonly #store: PrecacheStore;
  readonly #kept: KeptBuilds;

  constructor(worker: WorkerScope, { id, files }: PrecacheList) {
    this.#scope = worker.registration.scope;
    this.#build = buildOf(files, location.href);
    this.#files = files;
    for (const { url, group } of files) if (group) this.#groups.set(new URL(url, location.href).href, group);
    this.#store = new PrecacheStore(this.#scope);
    this.#kept = new KeptBuilds(worker, this.#store, { id, files: this.#build });
  }

  install(): Promise<void> {
    return this.#fill({ verify: false });
  }

  takeOver(): Promise<void> {
    return this.#kept.takeOver();
  }

  /** Undefined for a request that is left to the browser. */
  answer({ request, clientId }: WorkerFetchEvent): Promise<Response> | undefined {
    if (request.mode === 'navigate') return request.method === 'GET' ? this.#navigate(request) : undefined;
    if (request.method === 'POST' && request.url === location.href) return this.#report(clientId, request);
    const url = withoutQuery(request.url);
    if (request.method !== 'GET' || !url.startsWith(new URL('.', location.href).href)) return undefined;
    const key = fileAt(this.#build, url);
    if (!key && !this.#kept.mayHold(url)) return undefined;
    // The group is stored before its file is served, so that what has worked once also works offline.
    const filling = this.#groups.has(url) && this.#fill({ verify: true }, [url]).catch(console.warn);
    return Promise.all([this.#kept.keyFor(clientId, url), filling]).then(([kept]) =>
      this.#storedOrFetched(kept ?? key, request),
    );
  }

  /** Stores what is missing of the files that every visitor gets, and of the groups that this one has `asked` for. */
  #fill(options: { verify: boolean }, asked: readonly string[] = []): Promise<void> {
    const fill = async () => {
      const wanted = new Set<string>();
      for (const group of new Set(this.#groups.values())) {
        if (asked.some((url) => this.#groups.get(url) === group)) await this.#store.want(group);
        if (await this.#store.isWanted(group)) wanted.add(group);
      }
      const files = this.#files.filter(({ group }) => !group || wanted.has(group));
      await this.#store.fill(buildOf(files, location.href), options);
    };
    // One at a time, or two would download the same file.
    const filling = this.#lastFill.then(fill);
    this.#lastFill = filling.catch(() => {});
    return filling;
  }

  /** A path that is no file may be another app's, so the server is asked first. */
  #navigate(request: Request): Promise<Response> {
    return this.#storedOrFetched(fileAt(this.#build, request.url), request).catch(
      async () => (await this.#store.read(standInFor(this.#build, request.url, this.#scope))) ?? Response.error(),
    );
  }

  async #storedOrFetched(key: string | undefined, request: Request): Promise<Response> {
    const stored = await this.#store.read(key).catch(() => undefined);
    return stored ? rangeOf(stored, request) : fetch(request);
  }

  async #report(pageId: string, request: Request): Promise<Response> {
    const page: PageReport = await request.json();
    const buildId = await this.#kept.meet(pageId, page.loaded);
    const startsOffline = await this.#startsOffline(page).catch((error) => {
      console.warn(error);
      return false;
    });
    return new Response(JSON.stringify({ buildId, startsOffline } satisfies PrecacheStatus));
  }

  async #startsOffline(page: PageReport): Promise<boolean> {
    await this.#fill({ verify: true }, page.loaded);
    const own = fileAt(this.#build, page.url);
    const document = await this.#store.read(own ?? standInFor(this.#build, page.url, this.#scope));
    if (!document) return false;
    const scripts = scriptsOf(await document.text(), this.#build, page);
    if (!scripts.every((script) => script in this.#build)) return false;
    // `index.html` stands in for any route of a single-page app, but not for a page that a server renders.
    return own !== undefined || (scripts.length > 0 && scripts.every((script) => page.loaded.includes(script)));
  }
}
