import type { Build, PrecacheStore } from './precache-store.js';
import type { WorkerScope } from './worker-scope.js';

export interface NamedBuild {
  readonly id: string;
  readonly files: Build;
}

interface OpenPage {
  /** The build that was active when the page was first seen. */
  readonly buildId: string;
  /** The URLs that the page says it has loaded. */
  readonly loaded: readonly string[];
}

interface Ledger {
  /** The build of the worker that was last active. */
  activeId?: string;
  /** Newest first. */
  builds: NamedBuild[];
  /** By client id. */
  readonly pages: Record<string, OpenPage>;
}

/** Knows which build each open page belongs to, and keeps a build's files until its last page has closed. */
export class KeptBuilds {
  readonly #worker: WorkerScope;
  readonly #store: PrecacheStore;
  readonly #current: NamedBuild;
  #loading: Promise<Ledger> | undefined;
  #ledger: Ledger | undefined;

  constructor(worker: WorkerScope, store: PrecacheStore, current: NamedBuild) {
    this.#worker = worker;
    this.#store = store;
    this.#current = current;
  }

  /** For a fetch listener, which must decide at once. A worker that has just started cannot yet rule a URL out. */
  mayHold(url: string): boolean {
    void this.#load();
    return this.#ledger?.builds.some(({ files }) => url in files) ?? true;
  }

  /** The file as the page's own build has it, or else as the newest build that has it. */
  async keyFor(pageId: string, url: string): Promise<string | undefined> {
    const ledger = await this.#load();
    return [this.#buildOf(ledger, pageId), ...ledger.builds].find(({ files }) => url in files)?.files[url];
  }

  /** Called as this worker becomes the active one. The pages that are open stay with the build that they had. */
  async takeOver(): Promise<void> {
    const ledger = await this.#load();
    const previous = this.#named(ledger, ledger.activeId);
    for (const id of await this.#openPages()) ledger.pages[id] ??= { buildId: previous.id, loaded: [] };
    // A page that the previous worker has only just served is not among the open ones yet.
    await this.#sweep(ledger, previous);
  }

  /** Takes note of what a page has loaded, and resolves to the id of its build. */
  async meet(pageId: string, loaded: readonly string[]): Promise<string> {
    const ledger = await this.#load();
    ledger.pages[pageId] = { buildId: ledger.pages[pageId]?.buildId ?? this.#current.id, loaded };
    await this.#sweep(ledger, this.#current);
    return this.#buildOf(ledger, pageId).id;
  }

  /** A page that came from the server may be ahead of the worker that it met. What it has loaded tells. */
  #buildOf(ledger: Ledger, pageId: string): NamedBuild {
    const { buildId, loaded = [] } = ledger.pages[pageId] ?? {};
    const matches = ({ files }: NamedBuild) => loaded.filter((url) => url in files).length;
    const met = this.#named(ledger, buildId);
    return ledger.builds.reduce((best, build) => (matches(build) > matches(best) ? build : best), met);
  }

  #named({ builds }: Ledger, buildId: string | undefined): NamedBuild {
    return builds.find(({ id }) => id === buildId) ?? this.#current;
  }

  async #sweep(ledger: Ledger, spared: NamedBuild): Promise<void> {
    const stored = await this.#store.keys();
    const known = Object.keys(ledger.pages);
    const open = await this.#openPages();
    for (const id of known) if (!open.includes(id)) delete ledger.pages[id];
    const needed = [this.#current, spared, ...Object.keys(ledger.pages).map((id) => this.#buildOf(ledger, id))];
    ledger.builds = ledger.builds.filter((build) => needed.includes(build));
    ledger.activeId = this.#current.id;
    await this.#store.writeNote(ledger);

    // A worker that is on its way has files in the cache too. It sweeps when it takes over.
    const { installing, waiting } = this.#worker.registration;
    if (installing || waiting) return;
    const kept = new Set(ledger.builds.flatMap(({ files }) => Object.values(files)));
    await this.#store.remove(stored.filter((key) => !kept.has(key)));
  }

  async #openPages(): Promise<string[]> {
    const { clients, registration } = this.#worker;
    const all = await clients.matchAll({ includeUncontrolled: true, type: 'all' });
    return all.filter(({ url }) => url.startsWith(registration.scope)).map(({ id }) => id);
  }

  /** Only the active worker reads or writes the ledger, so it is read once. */
  #load(): Promise<Ledger> {
    this.#loading ??= this.#store
      .readNote<Ledger>()
      .catch(() => undefined)
      .then((stored = { builds: [], pages: {} }) => {
        const older = stored.builds.filter(({ id }) => id !== this.#current.id);
        this.#ledger = { ...stored, builds: [this.#current, ...older] };
        return this.#ledger;
      });
    return this.#loading;
  }
}
