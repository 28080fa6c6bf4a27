import { LLMock } from '@copilotkit/aimock';
import { storedRefunds } from './visitor.js';

const KEY = 'key-for-the-mock';

async function startModel(onTestFinished) {
  const mock = new LLMock({ host: '127.0.0.1', port: 0, auth: { apiKeys: [KEY] } });
  mock.on({ predicate: ({ messages }) => messages.at(-1).role === 'tool' }, { content: 'The model has paid it back.' });
  mock.onMessage('kettle', { toolCalls: [{ name: 'refund_order', arguments: '{"orderId":"o-3","amount":12.5}' }] });
  await mock.start();
  onTestFinished(() => mock.stop());
  return mock;
}

async function chooseEndpoint(desk, mock, key) {
  await desk.button('Settings').click();
  await desk.page.getByRole('radio', { name: 'OpenAI-compatible' }).check();
  await desk.page.getByText('any script on this page or site can read it').waitFor();
  await desk.page.getByLabel('Base URL').fill(`${mock.url}/v1`);
  await desk.page.getByLabel('Model name').fill('small-model');
  await desk.page.getByLabel('API key').fill(key);
  await desk.button('Save').click();
  await desk.page.getByRole('dialog').waitFor({ state: 'hidden' });
}

export function endpointTests(it) {
  it('swaps the script for an endpoint, and back', async ({ desk, expect, onTestFinished }) => {
    const mock = await startModel(onTestFinished);
    const scripted = desk.page.getByText('Scripted answers');
    await scripted.waitFor();
    await chooseEndpoint(desk, mock, KEY);
    await desk.page.reload();
    await desk.page.getByText('Model: small-model').waitFor();
    expect(await scripted.count()).toBe(0);

    await desk.say('The kettle leaks');
    await desk.button('Approve').click();
    await desk.hear('The model has paid it back.');
    expect(await storedRefunds(desk.page, 'o-3')).toEqual([12.5]);
    expect(mock.getRequests().map(({ body }) => body.model)).toEqual(['small-model', 'small-model']);

    await desk.button('Settings').click();
    await desk.page.getByRole('radio', { name: 'The script' }).check();
    await desk.button('Save').click();
    await scripted.waitFor();
    await desk.say('Where is the kettle?');
    await desk.hear('So far $12.50 has been refunded.');
    expect(mock.getRequests()).toHaveLength(2);
  });

  it('says when the key is wrong, and goes on with Retry once it is right', async ({
    desk,
    expect,
    onTestFinished,
  }) => {
    const mock = await startModel(onTestFinished);
    await chooseEndpoint(desk, mock, 'mistyped');
    await desk.say('The kettle leaks');
    expect(await desk.page.getByRole('alert').innerText()).toMatch(/rejected the API key.*in Settings/s);
    await chooseEndpoint(desk, mock, KEY);
    await desk.button('Retry').click();
    await desk.region('Refund order o-3?').waitFor();
  });
}
