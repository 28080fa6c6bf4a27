import { chromium } from 'playwright-core';
import { CHROMIUM_FLAGS, findChromium } from '../../../scripts/browsers.js';

/** No test can reach another machine. `insecure.test` is for a page that is not a secure context. */
const HOST_RULES = 'MAP insecure.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost';

const DISABLED_FEATURES = [
  // The address bar's popups are web pages, which every window would load. They cost more than most tests do.
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  // Chromium reads only the last --disable-features, so Playwright's are repeated. chromium.test.ts compares the lists.
  'AimEnabled',
  'AvoidCorsURLLoaderRestartOnRedirect',
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'DestroyProfileOnBrowserClose',
  'HttpsFirstBalancedModeAutoEnable',
  'HttpsUpgrades',
  'LensOverlay',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PaintHolding',
  'PreconnectToSearch',
  'SuppressFullscreenFromUnfocusedView',
  'TcpPortRandomizationWin',
  'ThirdPartyStoragePartitioning',
  'msEdgeUpdateLaunchServicesPreferredVersion',
  'msForceBrowserSignIn',
];

/** A headless Playwright browser. Each of its contexts has its own workers and storage. */
export function launchChromium({ args = [], ...options } = {}) {
  const executablePath = findChromium();
  if (!executablePath) throw new Error('No Chromium found. Run `node scripts/ensure-browser.js`.');
  const ours = [`--host-resolver-rules=${HOST_RULES}`, `--disable-features=${DISABLED_FEATURES}`];
  return chromium.launch({ executablePath, args: [...CHROMIUM_FLAGS, ...ours, ...args], ...options });
}

/** A Vitest fixture: one browser for the tests of a file. */
export const sharedChromium = [
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  async ({}, use) => {
    const browser = await launchChromium();
    await use(browser);
    await browser.close();
  },
  { scope: 'file' },
];

/** A list that gains each error that a page of the context throws, and each URL that it asks of another origin. */
export function faultsIn(context, ...origins) {
  const faults = [];
  context.on('weberror', (fault) => faults.push(fault.error().message));
  context.on('request', (request) => origins.includes(new URL(request.url()).origin) || faults.push(request.url()));
  return faults;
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

/** Stops the page's clock, so that two taps are as far apart as the test says, however busy the machine. */
export async function stopClock(page) {
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(3_600_000);
}
