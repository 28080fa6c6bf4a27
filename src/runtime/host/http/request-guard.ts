import { parseUrl } from '../../shared/urls.js';
import { HostError } from '../host-error.js';

export interface RequestGuardOptions {
  /**
   * The host names served, each with or without a port. Default: loopback names, unless `threads` authenticates its
   * callers. It stops a web page from reaching a local agent by pointing a name of its own at this machine.
   */
  readonly allowedHosts?: readonly string[] | 'any';
  /** Origins that may call, besides the handler's own. CORS headers are your framework's to add. */
  readonly allowedOrigins?: readonly string[] | 'any';
  /** Default: true. A cross-site form cannot send `application/json`. */
  readonly requireJsonContentType?: boolean;
}

const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d{1,3}){3}|\[::1\])$/;

/** Checks a request's headers before its body is read. */
export function guardRequest(request: Request, options: RequestGuardOptions, authenticates: boolean): void {
  const { allowedHosts = authenticates ? 'any' : undefined, allowedOrigins = [] } = options;
  const { headers } = request;
  const host = (headers.get('host') ?? new URL(request.url).host).toLowerCase();
  if (!isServed(host, allowedHosts)) {
    throw new HostError(
      'ERR_HOST_NOT_ALLOWED',
      'The Host header names a host that is not served. Add it to allowedHosts.',
    );
  }

  const origin = headers.get('origin');
  const pageHost = parseUrl(origin ?? '')?.host;
  // A proxy may have rewritten Host. The browser still says that the page has called its own origin, and no script can
  // set that header. The page's host is then the one that was asked for, so it too must be served.
  const isProxied = headers.get('sec-fetch-site') === 'same-origin' && pageHost && isServed(pageHost, allowedHosts);
  const isOwnOrigin = pageHost === host || isProxied;
  if (origin !== null && !isOwnOrigin && allowedOrigins !== 'any' && !allowedOrigins.includes(origin)) {
    throw new HostError('ERR_ORIGIN_NOT_ALLOWED', 'The Origin header names another site. Add it to allowedOrigins.');
  }
  if (request.mode === 'navigate') {
    throw new HostError('ERR_ORIGIN_NOT_ALLOWED', 'The agent does not answer navigations. Call it with fetch.');
  }
}

function isServed(host: string, allowedHosts: RequestGuardOptions['allowedHosts']): boolean {
  if (allowedHosts === 'any') return true;
  const hostname = host.replace(/:\d+$/, '');
  return allowedHosts?.some((name) => [host, hostname].includes(name.toLowerCase())) ?? LOOPBACK.test(hostname);
}

export function assertJsonPost(
  { method, headers }: Request,
  { requireJsonContentType = true }: RequestGuardOptions,
): void {
  if (method !== 'POST') throw new HostError('ERR_METHOD_NOT_ALLOWED', 'The method must be POST.');
  if (requireJsonContentType && !/^application\/json\s*(;|$)/i.test(headers.get('content-type') ?? '')) {
    throw new HostError('ERR_UNSUPPORTED_MEDIA_TYPE', 'The Content-Type header must be application/json.');
  }
}
