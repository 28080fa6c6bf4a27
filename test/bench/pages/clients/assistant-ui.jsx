import { HttpAgent } from '@ag-ui/client';
import { AssistantRuntimeProvider, useAuiState } from '@assistant-ui/react';
import { fromAgUiMessages, useAgUiRuntime, useAgUiState } from '@assistant-ui/react-ag-ui';
import { useEffect, useState } from 'react';
import { describeArgs } from '../../mocks/workload.js';
import { Thread } from '../view.jsx';

export { agUiFormat as format } from '../../mocks/server.js';

const textOf = ({ content }) =>
  content.map((part) => (part.type === 'tool-call' ? describeArgs(part.args) : (part.text ?? ''))).join('');

function Messages() {
  const messages = useAuiState((s) => s.thread.messages);
  return <Thread messages={messages} state={useAgUiState()} textOf={textOf} />;
}

export function App({ history, api }) {
  const [agent] = useState(() => new HttpAgent({ url: '/run' }));
  const runtime = useAgUiRuntime({ agent, onError: reportError });
  useEffect(() => runtime.thread.reset(fromAgUiMessages(history)), [runtime, history]);
  api.send = (text) => runtime.thread.append(text);
  return (
    <AssistantRuntimeProvider runtime={runtime}>
      <Messages />
    </AssistantRuntimeProvider>
  );
}
