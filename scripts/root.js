import path from 'node:path';
import { fileURLToPath } from 'node:url';

/** The checkout's folder, wherever a script is run from. */
export const ROOT = path.resolve(fileURLToPath(import.meta.url), '../..');
