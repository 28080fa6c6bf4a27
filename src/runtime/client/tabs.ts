export interface ThreadChange {
  readonly threadId: string;
  /** The run that has begun, if that is the change. */
  readonly runId?: string;
  /** The run has only been asked for. Its page may be gone before it can say that the run has begun. */
  readonly isUnconfirmed?: boolean;
  /** Only the list of threads is affected. */
  readonly listOnly?: boolean | undefined;
}

type ChangeListener = (change: ThreadChange, isOwn: boolean) => void;

/** Tells the other tabs, and this one's thread list, that a thread has changed. They ask the host for the rest. */
export class Tabs {
  readonly #url: string;
  readonly #listeners = new Set<ChangeListener>();
  #channel: BroadcastChannel | undefined;

  constructor(url: string) {
    this.#url = url;
  }

  announce(change: ThreadChange): void {
    const channel = this.#channel ?? this.#open();
    channel.postMessage(change);
    if (channel !== this.#channel) channel.close();
    for (const listener of this.#listeners) listener(change, true);
  }

  /** The channel is open only while someone listens, so that an unused client holds nothing. */
  listen(listener: ChangeListener): () => void {
    this.#listeners.add(listener);
    this.#channel ??= this.#open();
    this.#channel.onmessage = ({ data }) => {
      for (const each of this.#listeners) each(data, false);
    };
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size > 0) return;
      this.#channel?.close();
      this.#channel = undefined;
    };
  }

  #open(): BroadcastChannel {
    const channel = new BroadcastChannel(`agui-local:${this.#url}`);
    // In Node an open channel would keep the process alive.
    (channel as { unref?(): void }).unref?.();
    return channel;
  }
}
