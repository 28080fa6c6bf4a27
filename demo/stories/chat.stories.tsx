import type { Meta, StoryObj } from '@storybook/react-vite';
import { type AgentStory, testAgentOf, withAgent } from 'agui-local/storybook';
import { expect, waitFor } from 'storybook/test';
import { Chat } from '../components/chat.js';
import { desk, logOf, REFUND } from './support.js';

export default { title: 'Chat', component: Chat, decorators: [withAgent(() => ({ agent: desk() }))] } satisfies Meta;

type Story = StoryObj<typeof Chat> & { parameters?: { agUi?: AgentStory } };

export const Empty: Story = {
  async play({ canvas, context }) {
    await expect(await canvas.findByRole('button', { name: /refund/i })).toBeVisible();
    await expect((await testAgentOf(context)).requests).toEqual([]);
  },
};

export const AtAHumanPace: Story = {
  parameters: { agUi: { pace: 'human' } },
  async play({ canvas, context, userEvent }) {
    await userEvent.type(await canvas.findByLabelText('Message'), 'Track o-6{Enter}');
    await (await logOf(canvas)).findByText(/reading lamp, \$48.00, due on .* 3\./);
    const { requests } = await testAgentOf(context);
    await expect(requests).toMatchObject([{ messages: [{ content: 'Track o-6' }] }]);
  },
};

export const AwaitingApproval: Story = {
  parameters: { agUi: { history: [REFUND] } },
  async play({ canvas, context }) {
    await expect(await canvas.findByLabelText('Amount ($)')).toHaveValue('129.00');
    await expect((await testAgentOf(context)).executions).toEqual([]);
  },
};

export const ApprovedWithAnEdit: Story = {
  parameters: { agUi: { history: [REFUND] } },
  async play({ canvas, context, userEvent }) {
    await userEvent.clear(await canvas.findByLabelText('Amount ($)'));
    await userEvent.type(canvas.getByLabelText('Amount ($)'), '20{Enter}');
    await (await logOf(canvas)).findByText(/I have refunded \$20.00/);
    const { executions } = await testAgentOf(context);
    await expect(executions).toMatchObject([{ name: 'refund_order', args: { orderId: 'o-7', amount: 20 } }]);
  },
};

export const Denied: Story = {
  parameters: { agUi: { history: [REFUND, { deny: 'It was used' }] } },
  async play({ canvas }) {
    await expect(await canvas.findByRole('article', { name: 'Refund order' })).toHaveTextContent('Denied');
    await (await logOf(canvas)).findByText(/your reason: “It was used”/);
  },
};

export const PickingADate: Story = {
  parameters: { agUi: { history: ['Move the delivery of o-5'] } },
  async play({ canvas, context, userEvent }) {
    await userEvent.click(await canvas.findByRole('radio', { name: /January 10/ }));
    await userEvent.click(canvas.getByRole('button', { name: 'Confirm date' }));
    await (await logOf(canvas)).findByText(/will now arrive on .*January 10/);
    await expect((await testAgentOf(context)).executions).toMatchObject([{ args: { date: '2025-01-10' } }]);
  },
};

export const HalfWayThroughArguments: Story = {
  parameters: { agUi: { send: REFUND, hold: { args: 'refund_order' } } },
  async play({ canvas, context }) {
    await (await testAgentOf(context)).held();
    const card = await canvas.findByRole('article', { name: 'Refund order' });
    await waitFor(() => expect(card).toHaveTextContent(/o-7\s*Preparing/));
    await expect(canvas.queryByRole('button', { name: 'Approve' })).toBeNull();
  },
};

export const SubAgentsAtWork: Story = {
  parameters: { agUi: { send: 'Why is order o-4 late?', hold: { result: 'ask_shipping' } } },
  async play({ canvas, context }) {
    const test = await testAgentOf(context);
    await test.held();
    await expect(await canvas.findByRole('article', { name: 'Ask shipping' })).toHaveTextContent('Running');
    test.release();
    await (await logOf(canvas)).findByText(/All three have answered/);
  },
};

export const StoppedMidSentence: Story = {
  parameters: { agUi: { send: REFUND, hold: { text: 'Let me look ' } } },
  async play({ canvas, context, userEvent }) {
    const { held, executions } = await testAgentOf(context);
    await held();
    await userEvent.click(await canvas.findByRole('button', { name: 'Stop' }));
    await canvas.findByText('Stopped');
    await expect(canvas.getByRole('log')).toHaveTextContent(/Of course. Let me look$/);
    await expect(executions).toEqual([]);
  },
};
