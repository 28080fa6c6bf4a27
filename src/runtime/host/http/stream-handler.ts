import { RunFailure } from '../../engine/failures.js';
import { onAbort } from '../../shared/waiting.js';
import { feedOf } from '../devtools-feed.js';
import { HostError, importNotAllowed } from '../host-error.js';
import { NO_LOCALS, settingsOf } from '../host-options.js';
import { CallerUsage } from '../limits/caller-usage.js';
import { limitsOf } from '../limits/limits.js';
import { Reader, type ReaderGroup } from '../limits/reader.js';
import { assertThread } from '../threads/command-checks.js';
import { ThreadService } from '../threads/thread-service.js';
import type { AdapterHost, AdapterRoute, ProtocolAdapter } from './adapter.js';
import { EventStream } from './event-stream.js';
import { assertHandlerOptions, type StreamHandlerOptions } from './handler-options.js';
import { largeBody } from './large-body.js';
import { DEFAULT_MAX_BODY_BYTES, readJsonBody } from './read-body.js';
import { assertJsonPost, guardRequest } from './request-guard.js';

export interface StreamHandler {
  (request: Request): Promise<Response>;
  /** The path at which its adapter's clients call it by default. */
  readonly route?: AdapterRoute | undefined;
  /** Resolves once no run is live or starting. A run can outlast its response. */
  idle(): Promise<void>;
  /** Cancels every run that is live or starting, and resolves once their endings are stored. */
  stopAll(): Promise<void>;
}

export function createStreamHandler(
  options: StreamHandlerOptions,
  adapter: ProtocolAdapter,
  binaryFramingFor?: (request: Request) => AdapterHost['binaryFraming'],
): StreamHandler {
  assertHandlerOptions(options);
  const { threads: binder, sessions, maxBodyBytes = DEFAULT_MAX_BODY_BYTES } = options;
  if (sessions) options.approvals?.attach?.(sessions, options.namespace ?? '');
  const settings = { ...settingsOf(options, adapter.servesToolErrors), devtools: feedOf(options.devtools) };
  const authenticates = binder !== undefined && !binder.isLocal;
  const allowsImport = (options.allowImport ?? binder?.isLocal) === true;
  const limits = limitsOf(options.limits, authenticates);
  const usage = new CallerUsage(limits);
  const readers = new Map<string, ReaderGroup>();
  const newService = () => new ThreadService(options, settings, maxBodyBytes, usage);
  const keeper = sessions && newService();
  /** A host that keeps nothing gives each request a service of its own. */
  const services = new Set(keeper && [keeper]);
  /** The requests that have no response yet. Any of them may still start a run. */
  const requests = new Set<Promise<Response>>();
  let timesStopped = 0;

  function refusalFor(error: unknown): HostError {
    const refusal = HostError.from(error);
    // A store's failure was reported where it happened.
    if (refusal.status >= 500 && !(error instanceof RunFailure)) settings.onError(error);
    return refusal;
  }

  /** `work` gets a promise for each command of the request, which resolves once its thread rests. */
  function hostFor(request: Request, work: Promise<void>[]): AdapterHost {
    const service = keeper ?? newService();
    const reader = new Reader(readers, limits, settings.timers);
    const stoppedBefore = timesStopped;

    async function principalOf(threadId?: string): Promise<string> {
      const principal = binder ? (await binder.bind({ threadId, headers: request.headers }))?.principal : '';
      if (typeof principal === 'string') return principal;
      throw new TypeError('`threads.bind` must return { principal }, or throw a HostError.');
    }

    /** A stranger gets no room for files. Any other refusal may depend on the thread, which is not known yet. */
    async function admit(): Promise<void> {
      await principalOf().catch((error) => {
        if (error instanceof HostError && error.code === 'ERR_UNAUTHENTICATED') throw error;
      });
    }

    return {
      limits,
      binaryFraming: binaryFramingFor?.(request),
      keepsThreads: keeper !== undefined,
      allowsImport,
      onError: settings.onError,
      onWarning: settings.onWarning,
      refusalFor,
      async readJson(isFile) {
        assertJsonPost(request, options);
        return readJsonBody(request, maxBodyBytes, isFile && { isFile, maxBytes: limits.fileBytesPerRequest, admit });
      },
      list: async (page) => service.list(await principalOf(), page),
      async thread(threadId) {
        const thread = { threadId, principal: await principalOf(threadId) };
        assertThread(thread);
        const caller = { thread, locals: (await options.locals?.(request)) ?? NO_LOCALS, reader };
        const rested = () => service.rested(thread);
        reader.identify(thread.principal);
        return {
          bound: thread,
          async submit(submission, subscription) {
            // It was still being read or authenticated when the host was told to stop.
            if (timesStopped > stoppedBefore) throw new RunFailure('ERR_CANCELLED');
            const submitting = service.submit(caller, submission, subscription);
            if (!keeper) void service.idle().then(() => services.delete(service));
            services.add(service);
            work.push(submitting.then(rested, rested));
            return submitting;
          },
          follow: (subscription) => service.follow(caller, subscription),
          read: () => service.reader(thread).contents(caller.locals),
          readFile: (id) => service.reader(thread).file(id),
          async import(contents) {
            if (allowsImport) return service.import(caller, contents);
            throw importNotAllowed();
          },
          inspect: (query) => service.reader(thread).inspect(caller.locals, query),
          rename: (title) => service.rename(thread, title),
          delete: () => service.delete(caller),
        };
      },
      body: (pieces) => largeBody(reader, pieces, refusalFor),
      stream(format) {
        const stream = new EventStream(format, reader, { ...options, ...settings });
        // The listener keeps the request reachable: in Node, a collected request's signal no longer follows its source.
        onAbort(request.signal, () => request.signal.aborted && stream.hangUp());
        return stream;
      },
    };
  }

  async function respond(request: Request, work: Promise<void>[]): Promise<Response> {
    try {
      guardRequest(request, options, authenticates);
      return await adapter.handle(request, hostFor(request, work));
    } catch (error) {
      return refusalFor(error).toResponse();
    }
  }

  function handler(request: Request): Promise<Response> {
    const work: Promise<void>[] = [];
    const responding = respond(request, work).finally(() => requests.delete(responding));
    requests.add(responding);
    try {
      // Called at once, since `after` and its like find their request through the async context.
      options.waitUntil?.(responding.then(async () => void (await Promise.all(work))));
    } catch (error) {
      settings.onError(error);
    }
    return responding;
  }

  return Object.assign(handler, {
    route: adapter.route,
    async idle() {
      await Promise.all(requests);
      for (const service of services) await service.idle();
    },
    async stopAll() {
      timesStopped++;
      await Promise.all([...services].map((service) => service.stopAll()));
    },
  });
}
