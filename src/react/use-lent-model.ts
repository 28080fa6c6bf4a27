import { useSyncExternalStore } from 'react';
import { neverChanges } from './use-slice.js';

/** What `lendModel` returns. It is described here, so that the hooks bring none of its code with them. */
interface Lent<Snapshot> {
  getSnapshot(): Snapshot;
  subscribe(listener: () => void): () => void;
}

interface Idle {
  readonly status: 'idle';
  readonly progress: number;
  readonly error?: undefined;
}

const IDLE: Idle = { status: 'idle', progress: 0 };
const idle = () => IDLE;

/**
 * Returns the loading status and progress of a model from `lendModel`, whichever tab loads it. Without a model the
 * status is `idle`. It needs no provider.
 *
 * @example
 * const lent = lendModel('local', loadModel);
 *
 * function Download() {
 *   const { status, progress } = useLentModel(lent);
 *   return status === 'loading' ? <progress value={progress} /> : null;
 * }
 */
export function useLentModel<Snapshot>(lent: Lent<Snapshot> | undefined): Snapshot | Idle {
  return useSyncExternalStore<Snapshot | Idle>(lent?.subscribe ?? neverChanges, lent?.getSnapshot ?? idle, idle);
}
