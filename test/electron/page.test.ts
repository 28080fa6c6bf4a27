import { symlink } from 'node:fs/promises';
import { defineAgent, scriptedModel } from 'agui-local';
import { APP_URL, appHandler, DEFAULT_CSP } from 'agui-local/electron';
import { memorySessions } from 'agui-local/storage';
import { expect, test } from 'vitest';
import { diskWith, electronRequest } from './support/electron.js';

const agent = defineAgent({ name: 'any', model: scriptedModel() });

async function servedPage(options = {}) {
  const disk = await diskWith({
    'page/index.html': 'home',
    'page/assets/main.js': 'script',
    'page/assets/main.css': 'style',
    'page/assets/été 1.SVG': 'picture',
    'page/assets/data.xyz': 'bytes',
    'page/assets/shard-1': 'weights',
    'page-private/key.txt': 'secret',
    'key.txt': 'secret',
  });
  await symlink(disk('key.txt'), disk('page/linked.txt'));
  await symlink(disk('page-private'), disk('page/linked'));
  await symlink(disk('page/assets/main.js'), disk('page/alias.js'));
  await symlink(disk('page'), disk('current'));
  const handler = appHandler({ agent, sessions: memorySessions(), pageFolder: disk('current'), ...options });
  return (path, init?) => handler(electronRequest(APP_URL + path, init));
}

test.each([
  ['', 'text/html; charset=utf-8', 'home'],
  ['threads/7?tab=1', 'text/html; charset=utf-8', 'home'],
  ['assets/main.js?v=2', 'text/javascript; charset=utf-8', 'script'],
  ['alias.js', 'text/javascript; charset=utf-8', 'script'],
  ['assets/main.css', 'text/css; charset=utf-8', 'style'],
  ['assets/%C3%A9t%C3%A9%201.SVG', 'image/svg+xml', 'picture'],
  ['assets/data.xyz', 'application/octet-stream', 'bytes'],
  ['assets/shard-1', 'application/octet-stream', 'weights'],
  ['assets', 'text/html; charset=utf-8', 'home'],
])('/%s is served as %s', async (path, type, text) => {
  const response = await (await servedPage())(path);
  expect(await response.text()).toBe(text);
  expect(Object.fromEntries(response.headers)).toEqual({
    'content-type': type,
    'content-security-policy': DEFAULT_CSP,
    'x-content-type-options': 'nosniff',
  });
});

test('a file is served in ranges, under the same policy', async () => {
  const response = await (await servedPage())('assets/shard-1', { headers: { range: 'bytes=1-5' } });
  expect([response.status, await response.text()]).toEqual([206, 'eight']);
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-range': 'bytes 1-5/7',
    'content-security-policy': DEFAULT_CSP,
  });
});

test.each(['users/a.b', '..%2fkey.txt'])('a navigation to /%s, which is no file, gets the app', async (path) => {
  const response = await (await servedPage())(path, { headers: { accept: 'text/html,*/*' } });
  expect([response.status, await response.text()]).toEqual([200, 'home']);
});

test.each([
  '../key.txt',
  '..%2fkey.txt',
  '%2e%2e%2fpage-private/key.txt',
  '..%5ckey.txt',
  'linked.txt',
  'linked/key.txt',
  'index.html%00.txt',
  '%E0%A4%A.txt',
  'assets/missing.js',
])('/%s is not found', async (path) => {
  const response = await (await servedPage())(path);
  expect([response.status, await response.text()]).toEqual([404, 'Not found.']);
});

test('files take GET and HEAD only', async () => {
  const request = await servedPage();
  expect(await request('', { method: 'HEAD' })).toMatchObject({ status: 200, body: null });
  expect((await request('agnet', { method: 'POST', body: '{}' })).status).toBe(405);
});

test("an app's own policy replaces the default", async () => {
  const response = await (await servedPage({ contentSecurityPolicy: "default-src 'none'" }))('');
  expect(response.headers.get('content-security-policy')).toBe("default-src 'none'");
});

test('a page that is not built, or a missing store, is named at set-up', async () => {
  await expect(servedPage({ pageFolder: (await diskWith({}))() })).rejects.toThrow(/no index.html in `pageFolder`/);
  await expect(servedPage({ sessions: undefined })).rejects.toThrow(/needs `sessions`/);
});
