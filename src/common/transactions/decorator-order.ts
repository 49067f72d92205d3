/** Inside a transaction a call is neither cached nor batched, and a lock ends before the commit. */
export const DEFEATED_BY_A_TRANSACTION = ['CachedRead', 'Batched', 'Locked'];

/** The name that `@Transactional` has in messages, and in `mustBeBelow`, if it is given options. */
export const TRANSACTIONAL_WITH_OPTIONS = 'Transactional({ … })';
