import { readdirSync, readFileSync } from 'node:fs';
import { ROOT } from '../../scripts/root.js';

const FOLDER = `${ROOT}/src/common/http`;

/** "Order" alone is left out, since it also means a sequence. */
const SHOP_WORDS =
  /\b((shop|shopper|product|sale|coupon|leaderboard|reservation|buyer)s?|orders|an order|order id|checkout|sold|stock)\b/g;

/** Splits `orOrdersToken` and `ORDERS_TOKEN` into their words. */
const toWords = (code: string) => code.replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ').toLowerCase();

it("keeps the shop's words out of src/common/http", () => {
  const files = readdirSync(FOLDER, { recursive: true, encoding: 'utf8' }).filter(
    (file) => file.endsWith('.ts') && !file.endsWith('.spec.ts'),
  );
  const found = files.flatMap((file) => {
    const words = toWords(readFileSync(`${FOLDER}/${file}`, 'utf8')).match(SHOP_WORDS) ?? [];
    return words.map((word) => `${file}: ${word}`);
  });
  expect(files).toContain('access.ts');
  expect(found).toEqual([]);
});
