import { serveAgent } from 'agui-local/worker';
import { agent } from '../mocks/agent.js';

serveAgent({ agent });
