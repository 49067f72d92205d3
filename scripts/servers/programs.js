import { accessSync, constants, existsSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';

// Debian keeps servers off an ordinary user's PATH, and a new Homebrew may not be on it yet.
const USUAL_FOLDERS = ['/usr/sbin', '/usr/local/sbin', '/usr/local/bin', '/opt/homebrew/bin'];
/** Both keep each version of PostgreSQL in a folder of its own. */
const VERSIONED_FOLDERS = ['/usr/lib/postgresql', '/opt/homebrew/Cellar/postgresql@17'];

const versionsIn = (parent) =>
  existsSync(parent) ? readdirSync(parent).map((version) => `${parent}/${version}/bin`) : [];

/**
 * The full path of the first of these programs that is installed. The order of the PATH counts
 * before the order of the names, so putting a folder first selects the server in it.
 * @param {...string} names
 * @returns {string | undefined}
 */
export function findProgram(...names) {
  const folders = [
    ...(process.env.PATH ?? '').split(path.delimiter),
    ...USUAL_FOLDERS,
    ...VERSIONED_FOLDERS.flatMap(versionsIn),
  ];
  return folders
    .filter(Boolean)
    .flatMap((folder) => names.map((name) => path.resolve(folder, name)))
    .find(isExecutable);
}

/** @param {...string} names */
export function requireProgram(...names) {
  const found = findProgram(...names);
  if (!found) throw new Error(`${names.join(' or ')} is not installed; npm test installs it.`);
  return found;
}

function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
