import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 400;

/** One entrant's way through a line. Those who have had no turn stay until `isOver()`. */
export async function enter({ sale, reach, isOver }, user, habits) {
  const shopper = { ...user, patienceMs: habits.patienceMs };
  const linesOf = (wish) =>
    wish.map(({ ware, quantity }) => ({ productId: sale.wares[ware].id, quantity }));
  const wish = linesOf(habits.wish);

  await reach(habits.joinsAtMs);
  await sale.join(shopper, wish);
  await sale.readProgress();
  if (habits.secondWish) await sale.join(shopper, linesOf(habits.secondWish));
  if (habits.ordersPastTheLine) await sale.orderPastTheLine(shopper, wish);

  if (habits.withdrawsAtMs !== undefined) {
    await reach(habits.withdrawsAtMs);
    await sale.readStanding(shopper);
    await sale.withdraw(shopper);
    if (!habits.rejoins) return;
    await sale.join(shopper, wish);
  }

  const orderId = await awaitTurn(sale, shopper, isOver);
  if (!orderId) return;
  if (habits.fate === 'pay') await sale.pay(orderId);
  if (habits.fate === 'decline') await sale.decline(shopper, orderId);
  if (habits.fate === 'withdraw') await sale.withdraw(shopper);
}

async function awaitTurn(sale, shopper, isOver) {
  while (!isOver()) {
    const standing = await sale.readStanding(shopper);
    if (standing?.orderId) return standing.orderId;
    await sleep(POLL_MS);
  }
}
