import path from 'node:path';

/** The checkout's folder, wherever a script is run from. */
export const ROOT = path.dirname(import.meta.dirname);
