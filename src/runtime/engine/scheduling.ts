import { nextTask } from '../shared/waiting.js';

/** A promise that never settles. A pause parks its caller on one, so that no `catch` can swallow the pause. */
export function parked(): Promise<never> {
  return new Promise(() => {});
}

const TIME_SLICE_MS = 8;

/** Work that never waits must still let tokens out and a stop in. */
export class TimeSlice {
  #start = Date.now();

  /** The clock may also be set back. */
  get isUsedUp(): boolean {
    return Math.abs(Date.now() - this.#start) >= TIME_SLICE_MS;
  }

  async yield(): Promise<void> {
    await nextTask();
    this.#start = Date.now();
  }
}
