/** The server sent something that AG-UI does not allow. */
export class ProtocolError extends Error {
  override readonly name = 'ProtocolError';
}

export function reject(cause: string): never {
  throw new ProtocolError(`The server broke the AG-UI protocol: ${cause}.`);
}
