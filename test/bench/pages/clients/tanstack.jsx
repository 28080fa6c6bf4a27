import { fetchServerSentEvents, useChat } from '@tanstack/ai-react';
import { useState } from 'react';
import { describeRawArgs } from '../../mocks/workload.js';
import { Thread } from '../view.jsx';

export { agUiFormat as format } from '../../mocks/server.js';

const textOf = ({ parts }) =>
  parts.map((part) => (part.type === 'tool-call' ? describeRawArgs(part.arguments) : (part.content ?? ''))).join('');

export function App({ history, api }) {
  const [options] = useState(() => ({
    threadId: 't',
    connection: fetchServerSentEvents('/run'),
    initialMessages: history.map(({ id, role, content }) => ({ id, role, parts: [{ type: 'text', content }] })),
    onError: reportError,
  }));
  const { messages, sendMessage } = useChat(options);
  api.send = sendMessage;
  return <Thread messages={messages} textOf={textOf} />;
}
