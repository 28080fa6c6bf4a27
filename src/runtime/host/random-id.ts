import type { NewId } from '../engine/log/closing.js';

/** An id such as `msg_0k3x…`, of 96 random bits. `crypto.randomUUID` is missing on an insecure origin. */
export const randomId: NewId = (kind) => `${kind}_${randomLetters()}`;

/** Makes ids that are numbered after one random part, for a run that needs several at every step. */
export function idSequence(): NewId {
  const letters = randomLetters();
  let count = 0;
  return (kind) => `${kind}_${letters}${(count++).toString(36)}`;
}

function randomLetters(): string {
  const words = crypto.getRandomValues(new Uint32Array(3));
  return words.reduce((letters, word) => letters + word.toString(36).padStart(7, '0'), '');
}
