import { hash } from 'node:crypto';

/** Draws that depend on the seed alone. */
export class Random {
  #seed;
  #draws = 0;

  constructor(seed) {
    this.#seed = seed;
  }

  /** From 0 up to, but not including, 1. */
  fraction() {
    return hash('sha256', `${this.#seed}:${this.#draws++}`, 'buffer').readUInt32BE() / 2 ** 32;
  }

  /** A whole number, with both ends included. */
  between(least, most) {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  chance(probability) {
    return this.fraction() < probability;
  }

  pick(items) {
    return items[this.between(0, items.length - 1)];
  }

  shuffled(items) {
    const left = [...items];
    return items.map(() => left.splice(this.between(0, left.length - 1), 1)[0]);
  }
}
