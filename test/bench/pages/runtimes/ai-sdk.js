import { createAgentUIStreamResponse } from 'ai';
import { agent } from '../../mocks/ai-sdk-agent.js';

export function respond(work) {
  const parts = [{ type: 'text', text: JSON.stringify(work) }];
  return createAgentUIStreamResponse({ agent, uiMessages: [{ id: 'question', role: 'user', parts }] });
}
