import { useEffect, useRef, useSyncExternalStore } from 'react';
import { stable } from '../runtime/client/publisher.js';
import type { Store } from '../runtime/client/types.js';

/** Renders again only when the slice changes. Arrays and plain objects are compared one level deep. */
export function useSlice<Snapshot, Slice>(store: Store<Snapshot>, select: (snapshot: Snapshot) => Slice): Slice {
  const last = useRef<{ snapshot: Snapshot; select: unknown; slice: Slice }>(undefined);
  const sliceOf = (snapshot: Snapshot) => {
    const known = last.current;
    if (known?.snapshot === snapshot && known.select === select) return known.slice;
    last.current = { snapshot, select, slice: stable(known?.slice, select(snapshot)) };
    return last.current.slice;
  };
  return useSyncExternalStore(
    store.subscribe,
    () => sliceOf(store.getSnapshot()),
    () => sliceOf(store.getServerSnapshot()),
  );
}

/** The value of the latest committed render, for callbacks that outlive it. */
export function useLatest<Value>(value: Value): { readonly current: Value } {
  const latest = useRef(value);
  useEffect(() => {
    latest.current = value;
  });
  return latest;
}

/** Subscribes `useSyncExternalStore` to a value that has no changes to tell of. */
export const neverChanges = (): (() => void) => () => {};
