import type { SessionStore } from '../../../storage/session-store.js';
import { streamHandler } from '../../default-handler.js';
import { localThreads } from '../../host/auth/binders.js';
import { HostError } from '../../host/host-error.js';
import type { StreamHandlerOptions } from '../../host/http/handler-options.js';
import type { StreamHandler } from '../../host/http/stream-handler.js';
import { DEFAULT_CSP, pageHandler } from './page.js';

const HOST = 'local';
const ORIGIN = `app://${HOST}`;

/** The page's address, for `loadURL`. */
export const APP_URL = `${ORIGIN}/`;

/** For `protocol.registerSchemesAsPrivileged`. Without `corsEnabled`, no other origin may load from it. */
export const APP_SCHEME = {
  scheme: 'app',
  privileges: { standard: true, secure: true, supportFetchAPI: true, stream: true },
} as const;

export interface AppHandlerOptions extends Omit<StreamHandlerOptions, 'allowedHosts' | 'allowedOrigins'> {
  /** The folder of the built page, with its index.html. The renderer can read every file in it. */
  readonly pageFolder: string;
  readonly sessions: SessionStore;
  /** Where the agent answers. Default: the adapter's path, or '/agent'. */
  readonly path?: string;
  /** Sent with each of the page's files. Default: `DEFAULT_CSP`. */
  readonly contentSecurityPolicy?: string;
}

/**
 * Serves the page and the agent from one origin, in Electron's main process.
 *
 * @example
 * protocol.handle(APP_SCHEME.scheme, appHandler({ agent, sessions: sqliteSessions(database), pageFolder }));
 */
export function appHandler(options: AppHandlerOptions): StreamHandler {
  const { pageFolder, path, contentSecurityPolicy = DEFAULT_CSP, ...agentOptions } = options;
  if (!options.sessions) throw new TypeError('appHandler needs `sessions`, such as sqliteSessions(database).');
  const servePage = pageHandler(pageFolder, contentSecurityPolicy);
  const serveAgent = streamHandler({
    ...agentOptions,
    threads: options.threads ?? localThreads(),
    allowedHosts: [HOST],
  });
  const { route } = serveAgent;
  const agentPath = new URL(path ?? route?.path ?? '/agent', APP_URL).pathname;
  const isForAgent = ({ pathname }: URL) =>
    pathname === agentPath || (route?.hasSubPaths && pathname.startsWith(agentPath.replace(/\/?$/, '/')));

  async function handler(request: Request): Promise<Response> {
    const refusal = refusalOf(request);
    if (refusal) return refusal.toResponse();
    return isForAgent(new URL(request.url)) ? serveAgent(request) : servePage(request);
  }
  return Object.assign(handler, { idle: serveAgent.idle, stopAll: serveAgent.stopAll });
}

/** Compares text, because Node's URL gives every custom scheme the same origin, "null". */
function refusalOf(request: Request & { readonly initiatorOrigin?: string }): HostError | undefined {
  if (!request.url.startsWith(APP_URL)) return new HostError('ERR_HOST_NOT_ALLOWED', `Only ${APP_URL} is served.`);
  // Electron strips `Origin: null`, so only `initiatorOrigin` tells of a sandboxed frame or a data: URL.
  const callers = [request.initiatorOrigin, request.headers.get('origin')];
  if (callers.every((caller) => (caller ?? ORIGIN) === ORIGIN)) return undefined;
  return new HostError('ERR_ORIGIN_NOT_ALLOWED', `Only pages of ${APP_URL} are served.`);
}
