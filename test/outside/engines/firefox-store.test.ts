import { storeSuite } from '../../browser/storage/store-suite.js';
import { FIREFOX } from '../../browser/support/engines.js';

// Firefox has no command for it, but with these it stops a worker as soon as that has no event in hand.
const IMPATIENT = { 'dom.serviceWorkers.idle_timeout': 500, 'dom.serviceWorkers.idle_extended_timeout': 600_000 };

storeSuite({ ...FIREFOX, launch: () => FIREFOX.launch(IMPATIENT) }, (page) =>
  page.evaluate(() => worker.postMessage('end the event')),
);
