/** A statement that only a time limit ends. */
export const ENDLESS = `SELECT COUNT(*) FROM information_schema.collations a, information_schema.collations b,
  information_schema.collations c, information_schema.collations d WHERE SLEEP(0.05) = 0`;
