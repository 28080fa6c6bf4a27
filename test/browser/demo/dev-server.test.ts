import { spawn } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { launchChromium } from '../support/chromium.js';
import { REFUND, storedRefunds, visit } from './visitor.js';

/** Runs `npm start`, without its installer and without opening a browser, and resolves to the address it prints. */
function start() {
  const server = spawn('npm', ['start', '--ignore-scripts', '--', '--host', '127.0.0.1', '--force'], {
    cwd: new URL('../../..', import.meta.url),
    env: { ...process.env, BROWSER: 'none', NODE_ENV: 'development' },
    detached: true,
  });
  onTestFinished(() => void (server.exitCode ?? process.kill(-server.pid)));
  let output = '';
  return new Promise((resolve, reject) => {
    const read = (chunk) => {
      output += chunk;
      const [url] = /http:\/\/127\.0\.0\.1:\d+\//.exec(stripVTControlCharacters(output)) ?? [];
      if (url) resolve(url);
    };
    server.stdout.on('data', read);
    server.stderr.on('data', read);
    server.on('exit', () => reject(new Error(`npm start ended:\n${output}`)));
  });
}

test('npm start serves a demo that reaches an approved refund', async () => {
  const [url, browser] = await Promise.all([start(), launchChromium()]);
  onTestFinished(() => browser.close());
  const context = await browser.newContext();
  const desk = await visit(context, url);
  await desk.page.getByRole('list', { name: 'Suggested prompts' }).waitFor();
  await desk.say(REFUND);
  await desk.button('Approve').click();
  await desk.hear('I have refunded $129.00');
  expect(await storedRefunds(desk.page, 'o-7')).toEqual([129]);
  expect(context.serviceWorkers()).toHaveLength(1);
  // Nothing is precached in dev, so the page must not say that it is.
  expect(await desk.page.getByText('Ready offline').count()).toBe(0);
});
