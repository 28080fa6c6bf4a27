export type AgentWorkerErrorCode =
  | 'ERR_WORKER_NOT_CONFIGURED'
  | 'ERR_WORKER_UNSUPPORTED'
  | 'ERR_WORKER_NOT_FOUND'
  | 'ERR_WORKER_NOT_JAVASCRIPT'
  | 'ERR_WORKER_SCOPE'
  | 'ERR_WORKER_FOREIGN'
  | 'ERR_WORKER_FAILED';

export interface AgentWorkerError extends Error {
  readonly code: AgentWorkerErrorCode;
}

export function workerError(code: AgentWorkerErrorCode, message: string, cause?: unknown): AgentWorkerError {
  return Object.assign(new Error(message, { cause }), { code });
}

/** Browsers word a failed start differently and vaguely, so this looks at what the server sends. */
export async function scriptError(url: string, cause?: unknown): Promise<AgentWorkerError> {
  const response = await fetch(url).catch(() => undefined);
  const fix = 'Serve the built worker there, or correct `url`.';
  if (!response?.ok) return workerError('ERR_WORKER_NOT_FOUND', `${url} cannot be loaded. ${fix}`, cause);
  const type = response.headers.get('content-type');
  if (!type?.includes('script')) return workerError('ERR_WORKER_NOT_JAVASCRIPT', `${url} is ${type}. ${fix}`, cause);
  return workerError('ERR_WORKER_FAILED', `${url} did not start. It must call serveAgent() and not throw.`, cause);
}
