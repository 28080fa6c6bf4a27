import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

setFlagsFromString('--expose-gc');
const gc = runInNewContext('gc');

export async function collectGarbage() {
  // A weak reference holds until the task that made it has ended.
  await setImmediate();
  gc();
}
