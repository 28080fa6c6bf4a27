import { localThreads, streamHandler } from 'agui-local';
import { memorySessions } from 'agui-local/storage';

export const runInput = (work) => ({
  threadId: crypto.randomUUID(),
  runId: crypto.randomUUID(),
  messages: [{ id: 'question', role: 'user', content: JSON.stringify(work) }],
});

export const post = (input, headers) =>
  new Request('http://localhost/agent', {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(input),
  });

/** Answers each piece of work on a new thread. */
export function responder(agent, { sessions = memorySessions(), headers } = {}) {
  const handler = streamHandler({ agent, threads: localThreads(), sessions });
  return (work) => handler(post(runInput(work), headers));
}
