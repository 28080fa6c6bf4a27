// @vitest-environment jsdom
import { render } from '@testing-library/react';
import { AgUiProvider, useAgUiRun } from 'agui-local/react';
import { renderToString } from 'react-dom/server';
import { expect, test, vi } from 'vitest';
import { hostedClient, said } from '../support/client.js';
import { shop } from '../support/shop.js';
import { mount } from './render.js';

const GREETING = [{ id: 'greeting', role: 'assistant', content: 'Welcome' }];

function Chat() {
  const run = useAgUiRun({ initialMessages: GREETING });
  return <p>{[run.status, ...said(run)].join()}</p>;
}

test('a thread that loaded before the page hydrates matches the server, and keeps its initial messages', async () => {
  const { client, open } = hostedClient({ agent: shop().agent });
  const page = (each) => (
    <AgUiProvider client={each} threadId="t-1">
      <Chat />
    </AgUiProvider>
  );
  const container = document.createElement('div');
  container.innerHTML = renderToString(page(open()));
  await client.thread('t-1').send('hi');

  const onRecoverableError = vi.fn();
  render(page(client), { container, hydrate: true, onRecoverableError });
  expect(onRecoverableError).not.toHaveBeenCalled();
  expect(container.textContent).toBe('idle,Welcome,hi,You said: hi');
});

test('initial messages that are empty in the first render can come in a later one', async () => {
  const { client } = hostedClient({ agent: shop().agent });
  const view = mount(client, (options) => useAgUiRun(options), { initialMessages: [] });
  view.rerender({ initialMessages: GREETING });
  await view.shows({ status: 'idle', messages: GREETING });
});
