// The agent runs in the page and hands its chunks straight to the hook: nothing is encoded or stored.
import { DirectChatTransport } from 'ai';
import { agent } from '../../mocks/ai-sdk-agent.js';
import { App as Chat } from '../clients/ai-sdk.jsx';

const transport = new DirectChatTransport({ agent });

export const App = (props) => <Chat {...props} transport={transport} />;
