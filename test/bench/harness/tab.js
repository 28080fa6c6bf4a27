import { describeProfile } from './profile.js';

const CALL_LIMIT_MS = 120_000;

export class TooSlow extends Error {}

/** A benchmark's page and its worker. Anything that the page logs as an error fails the call that is under way. */
export class Tab {
  #page;
  #session;
  #isProfiling;
  #failed;

  constructor(page, isProfiling) {
    this.#page = page;
    this.#isProfiling = isProfiling;
    this.#failed = new Promise((_, reject) => {
      page.on('pageerror', reject);
      page.on('console', (message) => message.type() === 'error' && reject(new Error(message.text())));
    });
    this.#failed.catch(() => {});
  }

  async load(url = this.#page.url()) {
    this.#session ??= await this.#page.createCDPSession();
    await this.#page.goto(url);
  }

  /** Calls a function of the page's `window.bench`. */
  async call(name, ...args) {
    let timer;
    const tooSlow = new Promise((_, reject) => {
      timer = setTimeout(reject, CALL_LIMIT_MS, new TooSlow(`${name} took over ${CALL_LIMIT_MS / 1000} s`));
    });
    const calling = this.#page.evaluate((name, args) => window.bench[name](...args), name, args);
    return Promise.race([calling, this.#failed, tooSlow]).finally(() => clearTimeout(timer));
  }

  /** As `call`, for the work that is measured. */
  async measure(name, ...args) {
    if (!this.#isProfiling) return this.call(name, ...args);
    const sessions = Object.entries(await this.#sessions());
    for (const [, session] of sessions) {
      await session.send('Profiler.enable');
      await session.send('Profiler.setSamplingInterval', { interval: 200 });
      await session.send('Profiler.start');
    }
    const result = await this.call(name, ...args);
    for (const [place, session] of sessions) {
      console.log(`${name}, ${place}: ${describeProfile((await session.send('Profiler.stop')).profile)}`);
    }
    return result;
  }

  /** The milliseconds that the page's main thread has spent in tasks, since this was first asked. */
  async busyMs() {
    await this.#session.send('Performance.enable');
    const { metrics } = await this.#session.send('Performance.getMetrics');
    return 1000 * metrics.find(({ name }) => name === 'TaskDuration').value;
  }

  /** The kilobytes in use in the page and in the worker, after a collection. */
  async heaps() {
    const heaps = {};
    for (const [place, session] of Object.entries(await this.#sessions())) {
      await session.send('HeapProfiler.collectGarbage');
      heaps[place] = (await session.send('Runtime.getHeapUsage')).usedSize / 1000;
    }
    return heaps;
  }

  /** The running worker. One that has been inspected cannot be stopped afterwards. */
  worker() {
    const isOwn = (target) => target.type() === 'service_worker' && target.url().startsWith(this.#page.url());
    return this.#page.browser().targets().findLast(isOwn)?.worker();
  }

  async stopWorker() {
    await this.#session.send('ServiceWorker.enable');
    await this.#session.send('ServiceWorker.stopAllWorkers');
    await this.#session.send('ServiceWorker.disable');
  }

  /** Closing comes first, because the page may be stuck. */
  async close(origin) {
    const [blank] = await this.#page.browser().pages();
    await this.#page.close();
    const session = await blank.createCDPSession();
    await session.send('Storage.clearDataForOrigin', { origin, storageTypes: 'all' });
    await session.detach();
  }

  async #sessions() {
    const worker = await this.worker();
    return { page: this.#session, ...(worker && { worker: worker.client }) };
  }
}
