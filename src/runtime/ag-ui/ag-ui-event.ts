import type { Event } from '@ag-ui/core';

type WithPlainType<E> = E extends { type: infer Type extends string } ? Omit<E, 'type'> & { type: `${Type}` } : never;

/** An AG-UI 1.0 event, with a plain string for its `type`. */
export type AgUiEvent = WithPlainType<Event>;

export const PROTOCOL_VERSION = '1.0';

/** The protocol wants an absent field left out, and a transport of your own may not drop `undefined` as JSON does. */
export function compact<T extends object>(fields: T): T {
  // A copy, because an object that has had a field deleted is slow to read and to stringify.
  const kept = {} as T;
  for (const key in fields) if (fields[key] !== undefined) kept[key] = fields[key];
  return kept;
}
