import { serveAgent } from 'agui-local/worker';
import { agent } from './agent.js';

serveAgent({ agent });

// Freed only when the worker dies, so a test can be sure that it has.
if (!globalThis.document) navigator.locks.request('fixture worker', { mode: 'shared' }, () => new Promise(() => {}));
