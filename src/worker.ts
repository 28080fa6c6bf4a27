export { type AgentListeners, agentListeners } from './runtime/platforms/agent-listeners.js';
export type { ServeAgentOptions } from './runtime/platforms/local-host.js';
export { serveAgent } from './runtime/platforms/serve-agent.js';
