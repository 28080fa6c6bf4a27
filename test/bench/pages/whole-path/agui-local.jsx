import { createAgUiClient, startAgentWorker } from 'agui-local/client';
import { AgUiProvider } from 'agui-local/react';
import { Chat } from '../clients/agui-local.jsx';

const client = createAgUiClient({ url: '/agent', fetch: startAgentWorker({ fallback: false }).fetch });

export const App = (props) => (
  <AgUiProvider client={client}>
    <Chat {...props} />
  </AgUiProvider>
);
