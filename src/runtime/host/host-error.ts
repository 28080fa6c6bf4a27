import { FAILURE_MESSAGES, type FailureCode, RunFailure } from '../engine/failures.js';
import type { CommandRefusal } from '../engine/log/command.js';

const STATUS = {
  ERR_STATE_REFUSED: 400,
  ERR_CONTEXT_REFUSED: 400,
  ERR_TOOL_NOT_ALLOWED: 400,
  ERR_STATE_NOT_CARRIED: 400,
  ERR_CONTEXT_NOT_CARRIED: 400,
  ERR_INSTRUCTIONS_NOT_CARRIED: 400,
  ERR_UNKNOWN_TOOL_CALL: 400,
  ERR_VERSION_MISMATCH: 400,
  ERR_UNAUTHENTICATED: 401,
  ERR_ORIGIN_NOT_ALLOWED: 403,
  ERR_IMPORT_NOT_ALLOWED: 403,
  ERR_THREAD_NOT_FOUND: 404,
  ERR_ATTACHMENT_NOT_FOUND: 404,
  ERR_METHOD_NOT_ALLOWED: 405,
  ERR_CONCURRENT_RUN: 409,
  ERR_NO_PENDING_ASK: 409,
  ERR_THREAD_CHANGED: 409,
  ERR_THREAD_EXISTS: 409,
  ERR_MESSAGE_NOT_QUEUED: 409,
  ERR_CANCELLED: 409,
  ERR_BODY_TOO_LARGE: 413,
  ERR_ATTACHMENT_TOO_LARGE: 413,
  ERR_UNSUPPORTED_MEDIA_TYPE: 415,
  ERR_HOST_NOT_ALLOWED: 421,
  ERR_INVALID_RUN_INPUT: 422,
  ERR_NO_USER_TURN: 422,
  ERR_ATTACHMENT_UNREADABLE: 422,
  ERR_EXPORT_TOO_LARGE: 422,
  ERR_LIMIT_REACHED: 429,
  ERR_INTERNAL: 500,
  ERR_THREAD_DAMAGED: 500,
  ERR_FORMAT_TOO_NEW: 500,
  ERR_STORAGE_BLOCKED: 503,
  ERR_STORAGE_UNAVAILABLE: 503,
  ERR_STORAGE_FULL: 507,
} as const;

export type HostErrorCode = keyof typeof STATUS;

const HEADERS: Partial<Record<HostErrorCode, Record<string, string>>> = {
  ERR_UNAUTHENTICATED: { 'www-authenticate': 'Bearer' },
  ERR_METHOD_NOT_ALLOWED: { allow: 'POST' },
};

/**
 * Throw this from `threads`, `locals` or a validator to refuse a request. The code sets the HTTP status. The caller reads
 * the message, so put no secret in it.
 *
 * @example
 * throw new HostError('ERR_UNAUTHENTICATED', 'Sign in first.');
 */
export class HostError extends Error {
  override readonly name = 'HostError';
  readonly code: HostErrorCode;

  constructor(code: HostErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }

  get status(): number {
    // Plain JavaScript may pass a code of its own.
    return STATUS[this.code] ?? 400;
  }

  /** The code under which a run that has already begun reports this. */
  get failure(): FailureCode {
    return this.code in FAILURE_MESSAGES ? (this.code as FailureCode) : 'ERR_RUN_FAILED';
  }

  toResponse(): Response {
    return Response.json(
      { error: this.message, code: this.code },
      { status: this.status, headers: HEADERS[this.code] },
    );
  }

  static from(error: unknown): HostError {
    if (error instanceof HostError) return error;
    if (error instanceof RunFailure && error.code in STATUS)
      return new HostError(error.code as HostErrorCode, error.message);
    return hostFailed();
  }
}

export function invalidInput(field: string, rule: string): HostError {
  return new HostError('ERR_INVALID_RUN_INPUT', `${field} ${rule}.`);
}

export function bodyTooLarge(maxBytes: number, maxFileBytes?: number): HostError {
  const files = maxFileBytes ? ` and limits.fileBytesPerRequest (${maxFileBytes} bytes) together` : '';
  return new HostError('ERR_BODY_TOO_LARGE', `The body is over maxBodyBytes (${maxBytes} bytes)${files}.`);
}

/** A store cannot keep half of a surrogate pair, and not every one keeps a NUL. */
export function assertId(field: string, id: unknown): void {
  if (typeof id === 'string' && /^[^\0\p{Surrogate}]{1,256}$/u.test(id)) return;
  throw invalidInput(field, 'must be text of 1 to 256 characters');
}

export function versionMismatch(): HostError {
  return new HostError('ERR_VERSION_MISMATCH', 'The page and the agent come from different releases. Reload the page.');
}

export function threadNotFound(): HostError {
  return new HostError('ERR_THREAD_NOT_FOUND', FAILURE_MESSAGES.ERR_THREAD_NOT_FOUND);
}

export function importNotAllowed(): HostError {
  return new HostError('ERR_IMPORT_NOT_ALLOWED', 'This host takes no imports. Give its handler `allowImport: true`.');
}

const hostFailed = () => new HostError('ERR_INTERNAL', 'The host failed.');

/** The error for a command that was stored and then refused. The other refusals are answers, not errors. */
export function refusalError(refusal: CommandRefusal | undefined): HostError | undefined {
  if (refusal === 'stale') return threadChanged();
  return refusal === 'failed' ? hostFailed() : undefined;
}

export function threadChanged(): HostError {
  const advice = 'Read what has been added, and then try again.';
  return new HostError('ERR_THREAD_CHANGED', `The thread has gone on elsewhere, so nothing was taken back. ${advice}`);
}
