// What `--line` must find after a draw and after its turns. It shares no code with the server.
import { createHash, createHmac } from 'node:crypto';

const SAMPLE = 1_000;
/** As many bytes of an HMAC as a number holds exactly. */
const TICKET_BYTES = 6;

/** Every entrant has one place, and places from all over the line follow the published rule. */
export async function assertDrawn(mysql, { id, entrants }, { seed, seedHash }) {
  if (createHash('sha256').update(seed).digest('hex') !== seedHash) {
    throw new Error('The seed does not match the hash that was published before the draw.');
  }
  const [{ placed, last }] = await mysql.query(
    'SELECT COUNT(*) AS placed, MAX(place) AS last FROM line_places WHERE product_id = ?',
    [id],
  );
  if (Number(placed) !== entrants || Number(last) !== entrants) {
    throw new Error(`${entrants} entered, but ${placed} have places, which end at ${last}.`);
  }

  const ticketOf = (userId) =>
    createHmac('sha256', seed).update(String(userId)).digest().readUIntBE(0, TICKET_BYTES);
  const tickets = Float64Array.from({ length: entrants }, (_, index) => ticketOf(index + 1)).sort();
  const places = Array.from(
    { length: SAMPLE },
    (_, index) => 1 + Math.round((index * (entrants - 1)) / (SAMPLE - 1)),
  );
  const rows = await mysql.query(
    'SELECT place, user_id FROM line_places WHERE product_id = ? AND place IN (?)',
    [id, places],
  );
  const wrong = rows.find((row) => ticketOf(row.user_id) !== tickets[row.place - 1]);
  if (wrong) throw new Error(`User ${wrong.user_id} should not have place ${wrong.place}.`);
}

/** The first `turnsEach` entrants who wish for each variant hold an order, and nobody else does. */
export async function assertServed(mysql, { id, variantIds }, turnsEach) {
  for (const variantId of variantIds) {
    const [counts] = await mysql.query(
      `SELECT COUNT(*) AS inTurn, (SELECT held FROM stock WHERE product_id = ?) AS held
       FROM (SELECT user_id, order_id FROM line_places
         WHERE product_id = ? AND wish = ? ORDER BY place LIMIT ?) AS front
       JOIN orders ON orders.id = order_id AND orders.user_id = front.user_id AND status = 'held'`,
      [variantId, id, `${variantId}x1`, turnsEach],
    );
    if (Object.values(counts).some((count) => Number(count) !== turnsEach)) {
      throw new Error(`These should be ${turnsEach}: ${JSON.stringify(counts)}`);
    }
  }
}
