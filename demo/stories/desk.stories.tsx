import type { Meta, StoryObj } from '@storybook/react-vite';
import { type AgentStory, testAgentOf, withAgent } from 'agui-local/storybook';
import { HttpResponse, http } from 'msw';
import { setupWorker } from 'msw/browser';
import { expect, fn, waitFor } from 'storybook/test';
import { memoryOrders, sampleOrders } from '../agent/index.js';
import { Desk } from '../components/desk.js';
import recording from './refund.recording.json';
import { desk, logOf, REFUND, TODAY } from './support.js';

export default {
  title: 'Desk',
  component: Desk,
  args: { onOpenThread: fn() },
  decorators: [withAgent()],
} satisfies Meta<typeof Desk>;

type Story = StoryObj<typeof Desk> & { parameters: { agUi(): AgentStory } };

export const WithHistory: Story = {
  parameters: { agUi: () => ({ agent: desk(), history: [REFUND, { approve: true, editedArgs: { amount: 29 } }] }) },
  async play({ canvas }) {
    await expect(await canvas.findByLabelText('This case')).toHaveTextContent(/Refundable\s*\$100.00/);
    await canvas.findByTitle(REFUND);
  },
};

/** No agent runs here: the events come from a file. */
export const FromARecording: Story = {
  parameters: { agUi: () => ({ recording, history: [REFUND], pace: 'human' }) },
  async play({ canvas, userEvent }) {
    await userEvent.click(await canvas.findByRole('button', { name: 'Approve' }));
    await (await logOf(canvas)).findByText(/It is now refunded in full/);
    await waitFor(() => expect(canvas.getByLabelText('This case')).toHaveTextContent(/Refunded\s*\$129.00/));
  },
};

/** MSW's Service Worker answers the tool's `fetch`, while the agent answers in the page. */
export const BesideMsw: Story = {
  async beforeEach() {
    const mocked = sampleOrders(TODAY).map((order) => ({ ...order, product: 'Mocked teapot' }));
    const worker = setupWorker(http.get('/api/orders', () => HttpResponse.json(mocked)));
    await worker.start({ quiet: true, onUnhandledRequest: 'bypass', serviceWorker: { url: './mockServiceWorker.js' } });
    return () => worker.stop();
  },
  parameters: {
    agUi: () => ({
      agent: desk({ orders: { ...memoryOrders(), list: async () => (await fetch('/api/orders')).json() } }),
      send: 'Track o-6',
    }),
  },
  async play({ canvas, context }) {
    await (await logOf(canvas)).findByText(/Order o-6 is the mocked teapot/);
    await expect((await testAgentOf(context)).executions).toMatchObject([{ result: { product: 'Mocked teapot' } }]);
  },
};
