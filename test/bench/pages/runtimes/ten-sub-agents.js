import { defineAgent, parallel } from 'agui-local';
import { agentOptions } from '../../mocks/agent.js';
import { responder } from './hosting.js';

export const speakers = 10;

const agents = Array.from({ length: speakers }, (_, index) =>
  defineAgent({ ...agentOptions, name: `branch-${index}` }),
);
const respondTogether = responder(parallel({ name: 'together', agents }));

export const respond = (work) => respondTogether({ ...work, size: Math.ceil(work.size / speakers) });
