import type { OrderSummary } from './orders.js';

/** A conversation's shared state: the tools write it, and the page shows it. */
export interface CaseState {
  /** The orders that have come up, the one under discussion first. */
  readonly orders: readonly OrderSummary[];
  readonly actions: readonly { readonly id: string; readonly text: string }[];
}

export const NEW_CASE: CaseState = { orders: [], actions: [] };

export function withOrder(state: CaseState, order: OrderSummary, action?: CaseState['actions'][number]): CaseState {
  return {
    orders: [order, ...state.orders.filter(({ id }) => id !== order.id)],
    actions: action ? [...state.actions.filter(({ id }) => id !== action.id), action] : state.actions,
  };
}
