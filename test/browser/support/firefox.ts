import puppeteer from 'puppeteer-core';
import { FIREFOX_PREFERENCES, findFirefox } from '../../../scripts/browsers.js';

export const NO_FIREFOX = 'No Firefox found. Install it (Debian: apt-get install firefox-esr), or set FIREFOX_PATH.';

/** CI must have Firefox; anywhere else its tests are skipped without it. */
export const skipsFirefox = !findFirefox() && !process.env.CI;

/** A headless Puppeteer browser. */
export function launchFirefox(preferences = {}) {
  const executablePath = findFirefox();
  if (!executablePath) throw new Error(NO_FIREFOX);
  const extraPrefsFirefox = { ...FIREFOX_PREFERENCES, ...preferences };
  return puppeteer.launch({ browser: 'firefox', executablePath, extraPrefsFirefox });
}
