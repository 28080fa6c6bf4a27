import { agentListeners } from 'agui-local/worker';
import { agent } from '../agent.js';

const { onFetch, onMessage } = agentListeners({ agent });
self.addEventListener('fetch', onFetch);
self.addEventListener('message', onMessage);
