import { createAgUiClient } from 'agui-local/client';
import { AgUiProvider, useAgUiRun } from 'agui-local/react';
import { useState } from 'react';
import { describeArgs } from '../../mocks/workload.js';
import { Thread } from '../view.jsx';

export { agUiFormat as format } from '../../mocks/server.js';

const textOf = ({ call, content }) => (call ? describeArgs(call.args) : content);

export function Chat({ history, api }) {
  const { messages, toolCalls, state, status, error, send } = useAgUiRun({ initialMessages: history });
  if (error) throw error;
  if (status === 'idle') api.send = send;
  const withCall = (message) =>
    message.toolCalls ? { ...message, call: toolCalls.find(({ messageId }) => messageId === message.id) } : message;
  return <Thread messages={toolCalls.length > 0 ? messages.map(withCall) : messages} state={state} textOf={textOf} />;
}

export function App(props) {
  const [client] = useState(() => createAgUiClient({ url: '/run' }));
  return (
    <AgUiProvider client={client}>
      <Chat {...props} />
    </AgUiProvider>
  );
}
