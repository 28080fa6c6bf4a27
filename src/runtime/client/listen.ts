/** Returns the function that removes the listener. Outside a browser, the target or its events may be missing. */
export function listen<Heard extends Event>(
  target: Partial<EventTarget> | undefined,
  type: string,
  listener: (event: Heard) => void,
  options?: { readonly capture: boolean },
): () => void {
  target?.addEventListener?.(type, listener as (event: Event) => void, options);
  return () => target?.removeEventListener?.(type, listener as (event: Event) => void, options);
}

/** One function that calls all of these. */
export function undoAll(...undo: (() => void)[]): () => void {
  return () => {
    for (const each of undo) each();
  };
}
