import { defineAgent } from 'agui-local';
import { agentOptions } from '../../mocks/agent.js';
import { responder } from './hosting.js';

const redact = { fields: ['password', 'apiKey'], patterns: [/secret/i] };

export const respond = responder(defineAgent({ ...agentOptions, redact }));
