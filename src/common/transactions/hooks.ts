import { Logger } from '@nestjs/common';
import { describeError } from '../observability/index.js';
import type { TransactionContext } from './transaction-context.js';

export type Hook = () => Promise<void>;

const logger = new Logger('Breakwater');

/** Runs the hooks that follow a transaction, side by side. A failure is logged, not thrown. */
export async function runHooks(
  hooks: Iterable<Hook>,
  context: Pick<TransactionContext, 'detached'>,
): Promise<void> {
  await Promise.all(
    [...hooks].map((hook) =>
      context
        .detached(async () => hook())
        .catch((error: unknown) => {
          logger.error(`An after-commit hook failed: ${describeError(error)}`);
        }),
    ),
  );
}
