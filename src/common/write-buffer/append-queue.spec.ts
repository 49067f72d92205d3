import { AppendQueue } from './append-queue.js';

async function batchSizes(count: number, bytes = 1) {
  const sizes: number[] = [];
  const queue = new AppendQueue(async (entries) => {
    sizes.push(entries.length);
    return entries.map(({ key }) => key);
  });
  const body = Buffer.alloc(bytes);
  const keys = Array.from({ length: count }, (_, index) => String(index));
  const push = (key) => queue.push({ version: '1', owner: 'a', key, acceptedAt: 0, body });
  expect(await Promise.all(keys.map(push))).toEqual(keys);
  return sizes;
}

it('sends a few appends together and a crowd in halves, and gives each its own outcome', async () => {
  expect(await batchSizes(20)).toEqual([20]);
  expect(await batchSizes(201)).toEqual([101, 100]);
});

it('bounds a batch in entries and in bytes', async () => {
  expect(await batchSizes(1_200)).toEqual([500, 500, 200]);
  expect(await batchSizes(20, 64 * 1024)).toEqual([16, 4]);
});
