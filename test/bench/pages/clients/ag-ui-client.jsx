import { HttpAgent } from '@ag-ui/client';
import { useEffect, useState } from 'react';
import { agUiText, Thread } from '../view.jsx';

export { agUiFormat as format } from '../../mocks/server.js';

export function App({ history, api }) {
  const [agent] = useState(() => new HttpAgent({ url: '/run', initialMessages: history }));
  const [{ messages, state }, setSnapshot] = useState({ messages: agent.messages });
  useEffect(() => {
    const publish = () => setSnapshot({ messages: agent.messages, state: agent.state });
    return agent.subscribe({ onMessagesChanged: publish, onStateChanged: publish }).unsubscribe;
  }, [agent]);
  api.send = (content) => {
    agent.addMessage({ id: 'question', role: 'user', content });
    return agent.runAgent();
  };
  return <Thread messages={messages} state={state} textOf={agUiText} />;
}
