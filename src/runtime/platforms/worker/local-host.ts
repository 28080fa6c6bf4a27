import { indexedDbSessions } from '../../../storage/indexed-db/sessions.js';
import { localThreads } from '../../host/auth/binders.js';
import type { StreamHandlerOptions } from '../../host/http/handler-options.js';
import { createStreamHandler, type StreamHandler } from '../../host/http/stream-handler.js';
import { agUi } from '../../protocols/ag-ui/adapter.js';
import { dropSdkUserAgent } from './provider-fetch.js';

interface Handler extends Pick<StreamHandler, 'route'> {
  (request: Request): Promise<Response>;
  /** The worker is kept alive until this resolves. Without it, until the response's body has ended. */
  idle?(): Promise<void>;
}

/** Every `streamHandler` option, or a ready-made `handler` such as a replayed recording. */
export type ServeAgentOptions = (StreamHandlerOptions | { readonly handler: Handler }) & {
  /** Answered both at the origin's root and under the worker's scope. Default: the adapter's, or '/agent'. */
  readonly path?: string;
};

export interface LocalHost {
  readonly handler: Handler;
  readonly urls: readonly string[];
}

/** The handler of the app at `scope`. A worker and a page that build it from the same options share their threads. */
export function localHost({ path, ...options }: ServeAgentOptions, scope: string): LocalHost {
  dropSdkUserAgent();
  const handler = 'handler' in options ? options.handler : localHandler(options, scope);
  const relativePath = (path ?? handler.route?.path ?? '/agent').replace(/^\.?\//, '');
  const urls = [`/${relativePath}`, `./${relativePath}`].map((url) => new URL(url, scope).href);
  const below = handler.route?.hasSubPaths ? urls.map((url) => url.replace(/\/?$/, '/*')) : [];
  return { handler, urls: [...urls, ...below] };
}

function localHandler(options: StreamHandlerOptions, scope: string): Handler {
  const withDefaults = {
    ...options,
    threads: options.threads ?? localThreads(),
    sessions: options.sessions ?? indexedDbSessions(),
    namespace: options.namespace ?? scope,
    allowedHosts: options.allowedHosts ?? [new URL(scope).host],
  };
  return createStreamHandler(withDefaults, options.adapter ?? agUi());
}
