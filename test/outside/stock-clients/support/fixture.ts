import { test as base, expect, inject } from 'vitest';
import { faultsIn, sharedChromium } from '../../../browser/support/chromium.js';
import { serveSite } from '../../../browser/support/site.js';
import { checkpoints } from '../../../browser/worker/support/checkpoints.js';

export const CLIENTS = ['http-agent', 'copilotkit', 'assistant-ui'];

export const POLLING = { interval: 20 };

function readView() {
  const texts = (selector) => [...document.querySelectorAll(selector)].map(({ textContent }) => textContent.trim());
  return {
    busy: document.querySelector('main')?.dataset.busy !== 'false',
    said: texts('.said, [data-testid=copilot-user-message]'),
    calls: texts('.call'),
    prompts: texts('.prompt'),
    errors: texts('.error'),
  };
}

function chatIn(page) {
  return {
    page,
    /** Unless `expected` says otherwise, the client is at rest, asks nothing and has reported no error. */
    shows: (expected) =>
      expect
        .poll(() => page.evaluate(readView), POLLING)
        .toMatchObject({ busy: false, prompts: [], errors: [], ...expected }),
    click: (name) => page.getByRole('button', { name, exact: true }).last().click(),
    /** CopilotKit's send button is its stop button during a run. */
    stop: () => page.getByRole('button', { name: 'Stop' }).or(page.getByTestId('copilot-send-button')).click(),
    async say(text) {
      await page.locator('main[data-busy=false] textarea').fill(text);
      await page.keyboard.press('Enter');
    },
  };
}

/** Each test gets an origin of its own, and fails if the page throws, calls out, or lets a run reach the web server. */
export const test = base.extend({
  browser: sharedChromium,
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  points: ({}, use) => use(checkpoints()),
  async open({ browser, points }, use) {
    const site = await serveSite({ '/': inject('pages'), '/checkpoint': points.listener });
    const context = await browser.newContext();
    const faults = faultsIn(context, site.origin);
    const page = await context.newPage();
    /** Opens a client's page. A second call is a reload. */
    await use(async (client, query = '') => {
      await page.goto(`${site.origin}/${client}.html${query}`);
      return chatIn(page);
    });
    await context.close();
    await site.close();
    expect([...faults, ...site.agentRequests()]).toEqual([]);
  },
});
