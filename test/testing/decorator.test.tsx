// @vitest-environment jsdom
import { composeStory } from '@storybook/react-vite';
import { act, cleanup, render, screen } from '@testing-library/react';
import { useAgUiRun, useFrontendTool } from 'agui-local/react';
import { testAgentOf, withAgent } from 'agui-local/storybook';
import { Component, StrictMode } from 'react';
import { afterEach, expect, test, vi } from 'vitest';
import { said } from '../support/client.js';
import { shop } from '../support/shop.js';

afterEach(cleanup);

function Chat() {
  useFrontendTool('pick_date', () => ({ date: '2027-03-04' }));
  return <p>{said(useAgUiRun()).join('|')}</p>;
}

class Boundary extends Component {
  state = {};
  static getDerivedStateFromError = (error) => ({ error });
  render = () => this.state.error?.message ?? this.props.children;
}

const storyOf = (setup, agUi) =>
  composeStory({ parameters: { agUi } }, { component: Chat, decorators: [withAgent(setup)] });
const shown = (text) => screen.findByText(text, {}, { timeout: 10_000 });

test("in StrictMode the history is played once, and the first message carries the story's tools", async () => {
  const { agent, refunds } = shop();
  const Story = storyOf({ agent }, { history: ['refund', { approve: true }], send: 'book' });
  render(<Story />, { wrapper: StrictMode });
  await shown('refund|Let me look that up.|Refunded 100.|book|Booked for 2027-03-04.');
  expect(refunds).toHaveLength(1);
  expect((await testAgentOf(Story)).requests).toMatchObject([{ tools: [{ name: 'pick_date' }] }, {}]);
});

test('equal args keep the test agent, and new ones dispose of it', async () => {
  const Story = storyOf({ agent: shop().agent }, ({ message }) => ({ send: message }));
  const { rerender } = render(<Story message="one" />);
  await shown('one|You said: one');
  const first = await testAgentOf(Story);
  await act(async () => rerender(<Story message="one" />));
  expect(await testAgentOf(Story)).toBe(first);

  rerender(<Story message="two" />);
  await shown('two|You said: two');
  await expect(first.fetch('/agent')).rejects.toThrow('disposed');
});

test('a history that cannot be played fails the story with its cause', async () => {
  vi.spyOn(console, 'error').mockImplementation(() => {});
  const Story = storyOf({ agent: shop().agent }, { history: [{ approve: true }] });
  render(<Story />, { wrapper: Boundary });
  expect((await shown(/Step 1 of `history`/)).textContent).toContain('No interrupt is open.');
});

test('a story without the decorator is told to add it', async () => {
  await expect(testAgentOf({ id: 'plain' })).rejects.toThrow('Add withAgent(...)');
});
