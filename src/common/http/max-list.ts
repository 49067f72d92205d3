/** The most ids or other items that one request may list. */
export const MAX_LIST = 1_000;
