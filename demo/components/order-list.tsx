import type { ReactElement } from 'react';
import { dayName, money } from '../agent/format.js';
import type { OrderSummary } from '../agent/orders.js';

export function arrivalOf({ status, delivery }: OrderSummary): string {
  return `${status === 'delivered' ? 'Delivered' : 'Due'} ${dayName(delivery, { month: 'short', day: 'numeric' })}`;
}

export function OrderList({ orders }: { orders: readonly OrderSummary[] }): ReactElement {
  return (
    <ul className="orders">
      {orders.map((order) => (
        <li key={order.id}>
          <code>{order.id}</code>
          <span>{order.product}</span>
          <span className="orders-total">{money(order.total)}</span>
          <small className="orders-arrival">{arrivalOf(order)}</small>
          {order.refunded > 0 && <small className="orders-refunded">{money(order.refunded)} refunded</small>}
        </li>
      ))}
    </ul>
  );
}
