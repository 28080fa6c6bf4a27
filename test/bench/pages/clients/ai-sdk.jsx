import { useChat } from '@ai-sdk/react';
import { DefaultChatTransport } from 'ai';
import { useState } from 'react';
import { describeArgs } from '../../mocks/workload.js';
import { Thread } from '../view.jsx';

export { aiSdkFormat as format } from '../../mocks/server.js';

const textOf = ({ parts }) =>
  parts.map((part) => (part.type === 'tool-save' ? describeArgs(part.input) : (part.text ?? ''))).join('');

export function App({ history, api, throttle, transport }) {
  const [options] = useState(() => ({
    transport: transport ?? new DefaultChatTransport({ api: '/run' }),
    messages: history.map(({ id, role, content }) => ({ id, role, parts: [{ type: 'text', text: content }] })),
    onError: reportError,
    throttle,
  }));
  const { messages, sendMessage } = useChat(options);
  api.send = (text) => sendMessage({ text });
  return <Thread messages={messages} textOf={textOf} />;
}
