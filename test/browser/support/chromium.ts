import { chromium } from 'playwright-core';
import { CHROMIUM_FLAGS, findChromium } from '../../../scripts/browsers.js';

/** A headless Playwright browser. Each of its contexts has its own workers and storage. */
export function launchChromium({ args = [], ...options } = {}) {
  const executablePath = findChromium();
  if (!executablePath) throw new Error('No Chromium found. Run `node scripts/ensure-browser.js`.');
  return chromium.launch({ executablePath, args: [...CHROMIUM_FLAGS, ...args], ...options });
}

/** Stops the running Service Workers of the page's context, as a browser may at any moment, and waits until they are gone. */
export async function killWorkers(page) {
  const session = await page.context().newCDPSession(page);
  await session.send('ServiceWorker.enable');
  await session.send('ServiceWorker.stopAllWorkers');
  await session.detach();
}

/** Shift-reload: the page loads past its worker, and starts uncontrolled. */
export async function hardReload(page) {
  const session = await page.context().newCDPSession(page);
  await Promise.all([page.waitForEvent('load'), session.send('Page.reload', { ignoreCache: true })]);
  await session.detach();
}
