import type { Canvas } from 'storybook/internal/types';
import { configure, within } from 'storybook/test';
import { type SupportDeskOptions, supportDesk } from '../agent/index.js';

// A cut stream is given up only after three attempts to join it again, and CI machines are slow.
configure({ asyncUtilTimeout: 15_000 });

export const REFUND = 'Please refund order o-7';
export const TODAY = '2025-01-01';

/** The demo's own agent, with fresh orders and a fixed date. */
export const desk = (options?: SupportDeskOptions) => supportDesk({ today: () => TODAY, ...options });

/** The conversation alone: a live region repeats its last answer. */
export const logOf = async (canvas: Canvas) => within(await canvas.findByRole('log'));
