// The least that a client could do: it reads each chunk, parses none, and renders a count as often as ours renders.
import { useState } from 'react';
import { Thread } from '../view.jsx';

export { agUiFormat as format } from '../../mocks/server.js';

const RENDER_MS = 50;
const textOf = ({ content }) => content;

export function App({ api, content: { expected, snapshot, final } }) {
  const [{ messages, state }, setShown] = useState({ messages: [] });
  api.send = async (text) => {
    const question = { id: 'question', role: 'user', content: text };
    const show = (content, state) =>
      setShown({ messages: state ? [question] : [question, { id: 'answer', role: 'assistant', content }], state });
    const reader = (await fetch('/run', { body: '{"messages":[]}' })).body.getReader();
    let timer;
    for (let rev = 0; !(await reader.read()).done; rev++) {
      timer ??= setTimeout(() => {
        timer = undefined;
        show(`tool ${rev}`, snapshot && { ...snapshot, rev });
      }, RENDER_MS);
    }
    clearTimeout(timer);
    show(expected, final);
  };
  return <Thread messages={messages} state={state} textOf={textOf} />;
}
