import { seed, TOKEN_BASE, TOKEN_PREFIX } from './seed.js';

const BLOCK = 1_000;

export const tokenOf = (userId) => `${TOKEN_PREFIX}${TOKEN_BASE + userId}`;

/**
 * Adds the users `after + 1` to `upTo`, in whole thousands, each with a session that no instance
 * has seen. Breakwater's sessions are in MySQL, and the baseline's in Redis.
 */
export async function seedShoppers({ mysql, redis }, range) {
  await Promise.all([
    seed(mysql, ['users', 'sessions'], range),
    seedBaselineSessions(redis, range),
  ]);
}

async function seedBaselineSessions(redis, { after, upTo }) {
  for (let first = after + 1; first <= upTo; first += BLOCK) {
    const pairs = Array.from({ length: BLOCK }, (_, index) => first + index).flatMap((id) => [
      `baseline:session:${tokenOf(id)}`,
      JSON.stringify({ id, email: `${id}@example.com`, nickname: `Shopper ${id}` }),
    ]);
    await redis.call('MSET', pairs);
  }
}

/** A range of user ids for shoppers who each come once, seeded as far as a run may need. */
export class Newcomers {
  #seeded = 0;

  /** @param {number} after The id before the first, in whole thousands. */
  constructor(after) {
    this.after = after;
  }

  /** Makes sure that the first `count` exist. No instance may be running. */
  async seed(rig, count) {
    const wanted = Math.ceil(count / BLOCK) * BLOCK;
    if (wanted <= this.#seeded) return;
    await seedShoppers(rig, { after: this.after + this.#seeded, upTo: this.after + wanted });
    this.#seeded = wanted;
  }
}
