import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Logger } from '@nestjs/common';
import fc from 'fast-check';
import { addTo } from '../cells.js';
import { CounterLog } from './counter-log.js';
import { LogDirectory, writerOf } from './log-directory.js';

const root = fs.mkdtempSync(join(tmpdir(), 'breakwater-log-'));
const newFolder = () => fs.mkdtempSync(join(root, 'case-'));
const fileOf = (log) => join(log.folder, 'log');
const one = (cell) => ({ add: [[cell, 1] as const] });
const openCells = (log) => [...log.ledger.open.keys()];

afterEach(() => jest.restoreAllMocks());
afterAll(() => fs.rmSync(root, { recursive: true }));

/** Makes the next write stop `short` bytes before the end of its record, as on a full disk. */
function fillDisk(short) {
  const write: any = fs.writeSync;
  jest
    .spyOn(fs, 'writeSync')
    .mockImplementationOnce(((fd, bytes, from, length, at) =>
      write(fd, bytes, from, Math.max(0, length - short), at)) as any);
}

it('gives every acknowledged increment to exactly one flush, whatever befalls the log', () => {
  jest.spyOn(fs, 'fdatasyncSync').mockImplementation(() => {});
  jest.spyOn(fs, 'fsyncSync').mockImplementation(() => {});
  const cell = fc.constantFrom('a', 'b', 'line\nbreak', '"', '浪 🌊');
  const add = fc.array(fc.tuple(cell, fc.integer({ min: -5, max: 5 })), { minLength: 1 });
  const step = fc.oneof(
    fc.record({ add }),
    fc.record({ add, short: fc.integer({ min: 1, max: 30 }) }),
    fc.record({ seal: fc.integer({ min: 1, max: 3 }) }),
    fc.record({ cover: fc.nat(3) }),
    fc.constant({ crash: true }),
  );
  const property = fc.property(
    fc.array(step, { minLength: 5, maxLength: 30, size: 'max' }),
    (steps: any[]) => {
      const folder = newFolder();
      let log = new CounterLog(folder, 200);
      const acknowledged = new Map();
      const sent = new Map();
      for (const step of [...steps, { crash: true }, { seal: 2 }]) {
        if (step.short) {
          // Compact now, or the append could compact first and that write would be the one cut
          // short.
          log.compact();
          fillDisk(step.short);
          expect(() => log.append({ add: step.add })).toThrow('only part');
        } else if (step.crash) {
          log.close();
          log = new CounterLog(folder, 200);
        } else if ('cover' in step) {
          log.append({ covered: Math.min(log.ledger.covered + step.cover, log.ledger.last) });
        } else {
          log.append(step);
          for (const [name, amount] of step.add ?? []) addTo(acknowledged, name, amount);
        }
        for (let number = log.ledger.covered + 1; number <= log.ledger.last; number++) {
          const flush = JSON.stringify(log.ledger.flush(number));
          expect(flush).toBe(sent.get(number) ?? flush);
          sent.set(number, flush);
        }
        expect(log.ledger.sealedEntries).toBe(log.ledger.flushes.flat().length);
      }
      log.close();
      const counted = new Map();
      for (const flush of sent.values()) {
        for (const [name, amount] of JSON.parse(flush)) addTo(counted, name, amount);
      }
      expect(counted).toEqual(acknowledged);
    },
  );
  fc.assert(property, { seed: 20_270_101, numRuns: 60 });
});

it('stays small however many increments it takes', () => {
  const log = new CounterLog(newFolder(), 1_000);
  for (let turn = 0; turn < 1_000; turn++) log.append(one('a'));
  expect(fs.statSync(fileOf(log)).size).toBeLessThan(1_200);
  expect(new CounterLog(log.folder).ledger.open.get('a')).toBe(1_000);
});

it('keeps what precedes a damaged record, and says so', () => {
  const error = jest.spyOn(Logger.prototype, 'error').mockImplementation(() => {});
  const log = new CounterLog(newFolder());
  log.append(one('before'));
  fs.appendFileSync(fileOf(log), `\0\0\0\n${JSON.stringify(one('after'))}\n`);
  expect(openCells(new CounterLog(log.folder))).toEqual(['before']);
  expect(error).toHaveBeenCalledWith(expect.stringContaining('damaged'));
});

describe('in a shared directory', () => {
  it('is adopted by exactly one instance, and only once it is left untouched', () => {
    const directory = new LogDirectory(newFolder());
    const log = directory.create();
    log.append(one('a'));
    expect(directory.abandoned()).toEqual([]);
    directory.touch(log.folder, new Date(Date.now() - 4_000));
    expect(directory.abandoned()).toEqual([log.folder]);

    const adopted = directory.adopt(log.folder)!;
    expect(directory.adopt(log.folder)).toBeUndefined();
    expect(directory.abandoned()).toEqual([]);
    expect([writerOf(adopted.folder), openCells(adopted)]).toEqual([writerOf(log.folder), ['a']]);
  });

  it('can no longer be written to by an owner that was only frozen', () => {
    const directory = new LogDirectory(newFolder());
    const frozen = directory.create();
    frozen.append(one('a'));
    const adopted = directory.adopt(frozen.folder)!;

    expect(() => frozen.append(one('late'))).toThrow('adopted');
    expect(() => frozen.compact()).toThrow();
    expect(openCells(directory.adopt(adopted.folder))).toEqual(['a']);
  });

  it('is left alone by an instance that does not know its format', () => {
    const directory = new LogDirectory(newFolder());
    const log = directory.create();
    directory.release(log);
    fs.renameSync(log.folder, log.folder.replace(/v1$/, 'v2'));
    expect(directory.abandoned()).toEqual([]);
  });
});
