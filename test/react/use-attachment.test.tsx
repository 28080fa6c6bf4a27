// @vitest-environment jsdom
import { Blob as NodeBlob } from 'node:buffer';
import { act } from '@testing-library/react';
import { useAgUiRun, useAttachment } from 'agui-local/react';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { agent, dataPart, filesIn, PNG } from '../runtime/attachments/support.js';
import { hostedClient } from '../support/client.js';
import { mount } from './render.js';

const live = new Map();

beforeEach(() => {
  vi.spyOn(URL, 'createObjectURL').mockImplementation((blob) => {
    const url = `blob:${crypto.randomUUID()}`;
    live.set(url, blob);
    return url;
  });
  vi.spyOn(URL, 'revokeObjectURL').mockImplementation((url) => live.delete(url));
});
afterEach(() => live.clear());

async function showing(sent) {
  const { host, client, bodies } = hostedClient({ agent });
  await host.send([sent]);
  const [part] = filesIn((await client.threads.export('t-1', { files: false })).messages);
  return { ...mount(client, (shown) => useAttachment(shown), part), part, bodies };
}

test('a stored file loads once, and its URL ends with the component', async () => {
  const { result, shows, rerender, unmount, part, bodies } = await showing(dataPart(PNG));
  expect(result.current).toEqual({ status: 'loading' });
  await shows({ status: 'ready' });
  const { url } = result.current;
  rerender(structuredClone(part));
  expect([result.current.url, [...live.keys()]]).toEqual([url, [url]]);
  expect(live.get(url)).toMatchObject({ type: 'image/png', size: PNG.length });
  expect(bodies.filter(({ op }) => op === 'file')).toHaveLength(1);
  unmount();
  await vi.waitFor(() => expect(live.size).toBe(0), 10_000);
});

test("another part never shows the last one's URL, and each kind of source has its state", async () => {
  const { result, shows, rerender, part } = await showing(dataPart(PNG));
  await shows({ status: 'ready' });
  rerender({ ...part, source: { ...part.source, value: 'file_none' } });
  expect(result.current).toEqual({ status: 'loading' });
  await shows({ status: 'error', error: { code: 'ERR_ATTACHMENT_NOT_FOUND' } });
  rerender({ type: 'image', source: { type: 'url', value: '/a.png' } });
  expect(result.current).toEqual({ status: 'ready', url: '/a.png' });
  rerender({ type: 'image', source: { type: 'url', value: ' JavaScript:alert(1)' } });
  await shows({ status: 'error', error: { code: 'ERR_ATTACHMENT_UNREADABLE' } });
  rerender(dataPart(PNG));
  await shows({ status: 'ready', url: expect.stringMatching(/^blob:/) });
});

test('an SVG gets a URL without an origin', async () => {
  const { shows } = await showing(dataPart('<svg/>', 'logo.svg'));
  await shows({ status: 'ready', url: `data:image/svg+xml;base64,${btoa('<svg/>')}` });
});

test('two nameless files of one size that are sent in one tick both arrive, and a repeat does not', async () => {
  const { client } = hostedClient({ agent });
  const view = mount(client, () => useAgUiRun());
  await view.shows({ status: 'idle' });
  const [first, second] = ['one', 'two'].map((text) => new NodeBlob([text], { type: 'text/plain' }));
  const { send } = view.result.current;
  await act(() => Promise.all([first, second, first].map((blob) => send('', { attachments: [blob] }))));
  await view.shows({ status: 'idle', queued: [] });
  const files = filesIn(view.result.current.messages);
  const blobs = await Promise.all(files.map((file) => client.thread('t-1').readAttachment(file)));
  expect(await Promise.all(blobs.map((blob) => blob.text()))).toEqual(['one', 'two']);
});
