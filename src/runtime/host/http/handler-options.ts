import type { Locals, MaybePromise } from '../../engine/definitions.js';
import { isListOf, isString } from '../../shared/json.js';
import { assertAboveZero, assertEach, assertKnownOptions } from '../../shared/option-checks.js';
import type { ThreadBinder } from '../auth/binders.js';
import type { DevtoolsFeed } from '../devtools-feed.js';
import { assertCanHost, HOST_OPTIONS, type HostOptions } from '../host-options.js';
import type { ProtocolAdapter } from './adapter.js';
import type { StreamOptions } from './event-stream.js';
import type { RequestGuardOptions } from './request-guard.js';

export interface StreamHandlerOptions extends HostOptions, RequestGuardOptions, StreamOptions {
  /** The protocol that the handler speaks. Default: `agUi()`. */
  readonly adapter?: ProtocolAdapter | undefined;
  /** Says who is calling. `sessions` needs it, since each caller has threads of their own. */
  readonly threads?: ThreadBinder | undefined;
  /** What tools, an agent's `run` and the factory get as `locals`, such as a token. It may throw a `HostError`. */
  readonly locals?: ((request: Request) => MaybePromise<Locals>) | undefined;
  /** The largest request body, not counting files. Default: 8 MiB, since other AG-UI clients send the whole thread each time. */
  readonly maxBodyBytes?: number;
  /** Lets callers import threads, and so write any history and state. Default: only with `localThreads()`. */
  readonly allowImport?: boolean | undefined;
  /** Keeps a serverless function alive for a run that outlasts its response: Next's `after`, or a platform's `waitUntil`. */
  readonly waitUntil?: ((work: Promise<void>) => unknown) | undefined;
  /** `devtoolsFeed()` shows each caller the prompts and real errors of their threads. Default: one in Vite's dev worker only. */
  readonly devtools?: DevtoolsFeed | false | undefined;
}

const HANDLER_OPTIONS: readonly (keyof StreamHandlerOptions)[] = [
  'adapter',
  'threads',
  'locals',
  'maxBodyBytes',
  'allowImport',
  'waitUntil',
  'devtools',
  'allowedHosts',
  'allowedOrigins',
  'requireJsonContentType',
  'heartbeatMs',
  'maxUnreadEvents',
];

/** Catches what plain JavaScript or a spread lets through, before a request depends on it. */
export function assertHandlerOptions(options: StreamHandlerOptions): void {
  const { agent, adapter, threads, sessions, locals, waitUntil, maxBodyBytes, allowedHosts, allowedOrigins } = options;
  assertKnownOptions('The handler', options, [...HOST_OPTIONS, ...HANDLER_OPTIONS]);
  // A function has a `bind` of its own.
  if (threads && (typeof threads === 'function' || typeof threads.bind !== 'function')) {
    throw new TypeError(
      '`threads` must be localThreads(), verifiedThreads({ verify }), or an object with a `bind` function.',
    );
  }
  if (sessions && !threads) {
    throw new TypeError(
      '`sessions` needs `threads`, which says whose a thread is: localThreads() for one user, or verifiedThreads() for many.',
    );
  }
  if (typeof agent !== 'function') assertCanHost(agent, sessions !== undefined);
  if (adapter && typeof adapter.handle !== 'function') {
    throw new TypeError('`adapter` needs a `handle(request, host)` function, as agUi() has.');
  }
  if (locals !== undefined && typeof locals !== 'function') {
    throw new TypeError('`locals` must be a function of the request, such as () => ({ token }).');
  }
  if (waitUntil !== undefined && typeof waitUntil !== 'function') {
    throw new TypeError("`waitUntil` must be a function that takes a promise, such as Next's `after`.");
  }
  assertAboveZero('the handler', { maxBodyBytes });
  assertEach('the handler', { allowedHosts }, "'any', or a list such as ['example.com']", isAnyOrListOf(/^[^/*]+$/));
  assertEach(
    'the handler',
    { allowedOrigins },
    "'any', or a list such as ['https://example.com'], with no path",
    isAnyOrListOf(/^(null|[^/*]+:\/\/[^/*]*)$/),
  );
}

/** An entry of another form would match no request. */
function isAnyOrListOf(form: RegExp): (value: unknown) => boolean {
  return (value) => value === 'any' || isListOf(value, (entry) => isString(entry) && form.test(entry));
}
