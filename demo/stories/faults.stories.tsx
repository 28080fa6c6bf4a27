import type { Meta, StoryObj } from '@storybook/react-vite';
import { type AgentStory, testAgentOf, withAgent } from 'agui-local/storybook';
import { expect, waitFor } from 'storybook/test';
import { Chat } from '../components/chat.js';
import { desk, logOf, REFUND } from './support.js';

export default { title: 'Faults', component: Chat, decorators: [withAgent(() => ({ agent: desk() }))] } satisfies Meta;

type Story = StoryObj<typeof Chat> & { parameters: { agUi: AgentStory } };

export const HttpError: Story = {
  parameters: { agUi: { send: REFUND, fault: { type: 'http-error', status: 503 } } },
  async play({ canvas }) {
    await expect(await canvas.findByRole('alert')).toHaveTextContent('503');
  },
};

export const RunError: Story = {
  parameters: { agUi: { send: REFUND, fault: { type: 'run-error', code: 'ERR_PROVIDER_RATE_LIMIT' } } },
  async play({ canvas }) {
    await expect(await canvas.findByRole('alert')).toHaveTextContent('rate limit');
  },
};

export const RetriedAfterAnError: Story = {
  parameters: { agUi: { send: REFUND, fault: 'run-error' } },
  async play({ canvas, userEvent }) {
    await userEvent.click(await canvas.findByRole('button', { name: 'Retry' }));
    await canvas.findByRole('button', { name: 'Approve' });
    await expect(canvas.queryByRole('alert')).toBeNull();
  },
};

export const ThrowingTool: Story = {
  parameters: { agUi: { send: REFUND, fault: { type: 'tool-error', tool: 'look_up_order' } } },
  async play({ canvas }) {
    const card = await canvas.findByRole('article', { name: 'Look up order' });
    await waitFor(() => expect(card).toHaveTextContent('Failed'));
  },
};

export const CutStream: Story = {
  parameters: { agUi: { send: REFUND, fault: { type: 'cut-stream', at: { text: 'Let me lo' } } } },
  async play({ canvas }) {
    await expect(await canvas.findByRole('alert')).toHaveTextContent('ERR_RUN_INTERRUPTED');
    await expect(canvas.getByRole('log')).toHaveTextContent(/Let me lo$/);
  },
};

export const ExpiredApproval: Story = {
  parameters: { agUi: { history: [REFUND], fault: 'expired-approval' } },
  async play({ canvas, context, userEvent }) {
    await userEvent.click(await canvas.findByRole('button', { name: 'Approve' }));
    await (await logOf(canvas)).findByText(/did not go through. The approval expired/);
    await expect((await testAgentOf(context)).executions).toEqual([]);
  },
};
