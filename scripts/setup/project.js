import { createHash } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { run, SetupError } from './command.js';

const BUILD_SETTINGS = [
  'package.json',
  'package-lock.json',
  'nest-cli.json',
  'scripts/write-shop-entry.js',
  'tsconfig.json',
  'tsconfig.build.json',
];
// Inside dist, so that whatever deletes the build deletes this too.
const BUILD_RECORD = 'dist/.source-hash';

const readJson = (...parts) => JSON.parse(readFileSync(path.join(...parts), 'utf8'));

/** Installs the packages and builds, each only if it is out of date. */
export function prepareProject(root) {
  installIfStale(root);
  buildIfStale(root);
}

export function installIfStale(root) {
  const range = readJson(root, 'package.json').engines.node;
  if (!isInRange(process.versions.node, range)) {
    throw new SetupError(`Breakwater needs Node ${range}; this is ${process.version}.`);
  }
  if (needsInstall(root)) {
    console.log('Installing packages…');
    npm(root, 'ci', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error');
  }
}

/** For a range such as `^20.19.0 || >=24.11.0`. No package is installed yet, so semver cannot help. */
export function isInRange(version, range) {
  return range.split(' || ').some((part) => {
    const oldest = part.replace(/^(\^|>=)/, '');
    if (part.startsWith('^') && parseInt(version) !== parseInt(oldest)) return false;
    return version.localeCompare(oldest, 'en', { numeric: true }) >= 0;
  });
}

export function buildIfStale(root) {
  if (!needsBuild(root)) return;
  // Not on stdout, where `npm pack` prints the tarball's name.
  console.error('Building…');
  // Taken first, so that an edit made during the build counts as a change.
  const hash = sourceHash(root);
  npm(root, 'run', '--silent', 'build');
  recordBuild(root, hash);
}

export function needsInstall(root) {
  const modules = path.join(root, 'node_modules');
  // `npm ci` would empty the folder that a link points to, which is not this checkout's.
  if (lstatSync(modules, { throwIfNoEntry: false })?.isSymbolicLink()) return false;
  // npm writes this list of what it installed only when it has finished.
  if (!existsSync(path.join(modules, '.package-lock.json'))) return true;
  const installed = readJson(modules, '.package-lock.json').packages;
  return Object.entries(readJson(root, 'package-lock.json').packages).some(
    ([folder, { version, optional }]) =>
      folder in installed ? installed[folder].version !== version : folder !== '' && !optional,
  );
}

export function needsBuild(root) {
  const record = path.join(root, BUILD_RECORD);
  return !existsSync(record) || readFileSync(record, 'utf8') !== sourceHash(root);
}

export function recordBuild(root, hash = sourceHash(root)) {
  writeFileSync(path.join(root, BUILD_RECORD), hash);
}

function sourceHash(root) {
  const sources = readdirSync(path.join(root, 'src'), { recursive: true })
    .filter((file) => !file.endsWith('.spec.ts'))
    .map((file) => path.join('src', file));
  const hash = createHash('sha256');
  for (const file of [...BUILD_SETTINGS, ...sources.sort()]) {
    const full = path.join(root, file);
    if (statSync(full, { throwIfNoEntry: false })?.isFile()) {
      hash.update(`\0${file}\0`).update(readFileSync(full));
    }
  }
  return hash.digest('hex');
}

function npm(root, ...args) {
  if (!run(['npm', ...args], { cwd: root })) {
    throw new SetupError(`"npm ${args.join(' ')}" failed; its output is above.`);
  }
}
