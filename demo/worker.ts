import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { serveAgent } from 'agui-local/worker';
import { supportDesk } from './agent/index.js';
import { readEndpoint, storedOrders } from './database.js';

serveAgent({
  // Built for each request, so a change of setting needs no new worker.
  async agent() {
    const endpoint = await readEndpoint();
    const model = endpoint && createOpenAICompatible({ name: 'endpoint', ...endpoint }).chatModel(endpoint.model);
    return supportDesk({ orders: storedOrders, model, delayMs: 25 });
  },
});
