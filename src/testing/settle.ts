import type { INestApplicationContext } from '@nestjs/common';
import { UnsettledWork } from '../common/lifecycle/index.js';

/**
 * Does now what the app has put off: flushes its counters, drains the write buffers, catches up
 * with the binlog and makes the second deletes. It rejects if a server keeps it from that.
 *
 * @example
 * await likes.like(userId, articleId);
 * await settle(app);
 * expect(await rows.count()).toBe(1);
 */
export function settle(app: Pick<INestApplicationContext, 'get'>): Promise<void> {
  return app.get(UnsettledWork, { strict: false }).settle();
}
