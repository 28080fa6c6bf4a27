import { createAgUiClient, startAgentWorker } from 'agui-local/client';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './app.js';
import { createEventLog } from './event-log.js';

const worker = startAgentWorker();
const log = createEventLog();
const client = createAgUiClient({ url: '/agent', fetch: log.watch(worker.fetch) });

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <App client={client} log={log} offlineReady={worker.offlineReady} />
  </StrictMode>,
);
