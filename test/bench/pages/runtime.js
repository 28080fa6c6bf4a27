import * as contender from 'bench:contender';
import { timeResponse } from './time-response.js';

let prepared;

window.bench = {
  async prepare(work) {
    prepared = work;
    await { ...contender }.prepare?.(work);
  },
  run: () => timeResponse(contender, prepared),
};
