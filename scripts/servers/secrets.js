import { randomBytes } from 'node:crypto';

/** 192 random bits, in characters that need no quoting in a URL, SQL or a shell. */
export const generateSecret = () => randomBytes(24).toString('hex');
