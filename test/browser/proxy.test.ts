import { createServer } from 'vite';
import { test as base, expect, onTestFinished } from 'vitest';
import { testHost, user } from '../support/host.js';
import { listen } from '../support/loopback.js';
import { shop } from '../support/shop.js';
import { temporaryFolder } from './support/build.js';
import { sharedChromium } from './support/chromium.js';

const test = base.extend({ browser: sharedChromium });
const blankPage = () => new Response('<!doctype html>', { headers: { 'content-type': 'text/html' } });

/** A handler with the default checks, behind the short form of Vite's proxy, which rewrites Host. */
async function proxiedHandler() {
  const { handler } = testHost({ agent: shop().agent });
  const seen = [];
  const target = await listen(async (request) => {
    if (request.method === 'GET') return blankPage();
    const response = await handler(request);
    seen.push({ host: request.headers.get('host'), status: response.status });
    return response;
  });
  const root = await temporaryFolder();
  const server = { host: '127.0.0.1', port: 0, allowedHosts: true, proxy: { '/agent': target } };
  const vite = await (await createServer({ root: root.dir, configFile: false, logLevel: 'error', server })).listen();
  onTestFinished(() => vite.close().then(root.remove));
  return { url: `${vite.resolvedUrls.local[0]}agent`, host: new URL(target).host, seen };
}

async function post(browser, from, url, mode = 'cors') {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  await page.goto(from);
  const body = JSON.stringify({ threadId: 't', runId: 'r', messages: [user('hi')] });
  const init = { method: 'POST', mode, headers: { 'content-type': 'application/json' }, body };
  return page.evaluate(async ([url, init]) => (await fetch(url, init)).text(), [url, init]);
}

test('a page reaches the handler through its own proxy', async ({ browser }) => {
  const { url, host, seen } = await proxiedHandler();
  expect(await post(browser, url, url)).toContain('RUN_FINISHED');
  expect(seen).toEqual([{ host, status: 200 }]);
});

test('a page on another port does not', async ({ browser }) => {
  const { url, host, seen } = await proxiedHandler();
  await post(browser, await listen(blankPage), url, 'no-cors');
  expect(seen).toEqual([{ host, status: 403 }]);
});

test('nor does a page under a name that is not served', async ({ browser }) => {
  const url = (await proxiedHandler()).url.replace('127.0.0.1', 'insecure.test');
  expect(await post(browser, url, url)).toContain('ERR_ORIGIN_NOT_ALLOWED');
});
