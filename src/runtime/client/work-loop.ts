export type Task = () => Promise<unknown> | undefined;

export interface Work {
  next(): Task | undefined;
  /** Called whenever something may have changed. */
  onChange(): void;
  /** Called when no task is left. It returns false if work goes on outside the loop, which will wake it again. */
  onDrained(): boolean;
}

/** Does a thread's tasks one at a time, for as long as there are any. */
export class WorkLoop {
  isWorking = false;
  readonly #work: Work;
  readonly #whenAtRest: (() => void)[] = [];

  constructor(work: Work) {
    this.#work = work;
  }

  wake(): void {
    if (this.isWorking) this.#work.onChange();
    else void this.#drain();
  }

  /** Wakes the loop, and resolves when there is nothing more to do. */
  settle(): Promise<void> {
    return new Promise((resolve) => {
      this.#whenAtRest.push(resolve);
      this.wake();
    });
  }

  async #drain(): Promise<void> {
    this.isWorking = true;
    for (let task = this.#work.next(); task; task = this.#work.next()) {
      const working = task();
      this.#work.onChange();
      await working;
    }
    this.isWorking = false;
    const isAtRest = this.#work.onDrained();
    this.#work.onChange();
    if (isAtRest && !this.isWorking) for (const resolve of this.#whenAtRest.splice(0)) resolve();
  }
}
