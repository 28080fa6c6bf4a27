import { killWorkers } from '../support/chromium.js';
import { CHROMIUM } from '../support/engines.js';
import { storeSuite } from './store-suite.js';

storeSuite(CHROMIUM, killWorkers);
