import { indexedDbSessions } from '../../storage/indexed-db-sessions.js';
import { streamHandler } from '../default-handler.js';
import { localThreads } from '../host/binders.js';
import type { StreamHandler, StreamHandlerOptions } from '../host/stream-handler.js';

export interface ServeAgentOptions extends StreamHandlerOptions {
  /** Answered both at the origin's root and under the worker's scope. Default: '/agent'. */
  readonly path?: string;
}

export interface LocalHost {
  readonly handler: StreamHandler;
  readonly urls: readonly string[];
}

/** The handler of the app at `scope`. A worker and a page that build it from the same options share their threads. */
export function localHost({ path = '/agent', ...options }: ServeAgentOptions, scope: string): LocalHost {
  const handler = streamHandler({
    ...options,
    threads: options.threads ?? localThreads(),
    sessions: options.sessions ?? indexedDbSessions(),
    namespace: options.namespace ?? scope,
    allowedHosts: options.allowedHosts ?? [new URL(scope).host],
  });
  const relativePath = path.replace(/^\.?\//, '');
  return { handler, urls: [`/${relativePath}`, `./${relativePath}`].map((url) => new URL(url, scope).href) };
}
