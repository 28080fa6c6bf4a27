// A local agent and no key or runtime URL, so nothing talks to CopilotKit's services.
import { CopilotKitProvider, HttpAgent, useAgent, useCopilotKit } from '@copilotkit/react-core/v2';
import { useState } from 'react';
import { agUiText, Thread } from '../view.jsx';

export { agUiFormat as format } from '../../mocks/server.js';

function Messages({ api }) {
  const { agent } = useAgent();
  const { copilotkit } = useCopilotKit();
  api.send = (content) => {
    agent.addMessage({ id: 'question', role: 'user', content });
    return copilotkit.runAgent({ agent });
  };
  return <Thread messages={agent.messages} state={agent.state} textOf={agUiText} />;
}

export function App({ history, api }) {
  const [agents] = useState(() => ({ default: new HttpAgent({ url: '/run', initialMessages: history }) }));
  return (
    <CopilotKitProvider agents__unsafe_dev_only={agents} enableInspector={false}>
      <Messages api={api} />
    </CopilotKitProvider>
  );
}
