import { createAgUiClient, startAgentWorker } from 'agui-local/client';
import { AgUiProvider, useAgUiRun, useFrontendTool, useInterrupt, useThreads } from 'agui-local/react';
import { renderToString } from 'react-dom/server';
import { expect, test, vi } from 'vitest';

test("a server render makes no request, and never shows another request's messages", async () => {
  const fetch = vi.fn(startAgentWorker().fetch);
  const client = createAgUiClient({ url: '/agent', fetch });
  function Chat({ greeting }) {
    useInterrupt();
    useThreads();
    useFrontendTool('pick_date', () => null);
    const { status, messages } = useAgUiRun({ initialMessages: [{ id: '1', role: 'assistant', content: greeting }] });
    return `${status}: ${messages[0].content}`;
  }
  const page = (greeting) =>
    renderToString(
      <AgUiProvider client={client} threadId="t-1">
        <Chat greeting={greeting} />
      </AgUiProvider>,
    );
  expect([page('first'), page('second')]).toEqual(['loading: first', 'loading: second']);
  await new Promise((resolve) => setTimeout(resolve));
  expect(fetch).not.toHaveBeenCalled();
});
