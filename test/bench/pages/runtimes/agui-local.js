import { agent } from '../../mocks/agent.js';
import { responder } from './hosting.js';

export const respond = responder(agent);
