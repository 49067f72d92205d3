import { hashText } from '../support/hash.js';
import { FrequencySketch } from './frequency-sketch.js';

interface Node<Value> {
  readonly key: string;
  readonly value: Value;
  readonly hash: number;
  readonly weight: number;
  /**
   * The sketch's era in which this key's count reached the maximum. Until the counts are next
   * halved, reads of the key need not update the sketch.
   */
  fullIn: number;
  queue: Queue<Value>;
  older: Node<Value> | undefined;
  newer: Node<Value> | undefined;
}

interface KeyIndex<Value> {
  add(key: string, value: Value): void;
  delete(key: string, value: Value): void;
}

interface Options<Value> {
  /** Is told of each key that comes or goes. */
  readonly index?: KeyIndex<Value>;
  /** The window's part of the capacity. */
  readonly windowShare?: number;
}

/** Nodes in order of their last use. */
class Queue<Value> {
  oldest: Node<Value> | undefined;
  weight = 0;
  private newest: Node<Value> | undefined;

  constructor(readonly capacity: number) {}

  push(node: Node<Value>): void {
    node.queue = this;
    node.older = this.newest;
    node.newer = undefined;
    if (this.newest) this.newest.newer = node;
    else this.oldest = node;
    this.newest = node;
    this.weight += node.weight;
  }

  remove({ older, newer, weight }: Node<Value>): void {
    if (older) older.newer = newer;
    else this.oldest = newer;
    if (newer) newer.older = older;
    else this.newest = older;
    this.weight -= weight;
  }

  touch(node: Node<Value>): void {
    this.remove(node);
    this.push(node);
  }
}

/**
 * A bounded map with W-TinyLFU admission. A new key stays a while in a small window, and moves on
 * to the main part only if it is read more often than the key that it would push out.
 */
export class TinyLfu<Value> {
  private readonly nodes = new Map<string, Node<Value>>();
  private readonly sketch: FrequencySketch;
  private readonly window: Queue<Value>;
  private readonly main: Queue<Value>;
  private readonly index: KeyIndex<Value> | undefined;

  constructor(capacity: number, { index, windowShare = 0.05 }: Options<Value> = {}) {
    this.index = index;
    this.sketch = new FrequencySketch(capacity);
    this.window = new Queue(Math.ceil(capacity * windowShare));
    this.main = new Queue(capacity - this.window.capacity);
  }

  get size(): number {
    return this.nodes.size;
  }

  /** Does not count as a read. */
  has(key: string): boolean {
    return this.nodes.has(key);
  }

  get(key: string): Value | undefined {
    const node = this.nodes.get(key);
    if (!node) return undefined;
    const { sketch } = this;
    if (node.fullIn !== sketch.era && !sketch.record(node.hash)) node.fullIn = sketch.era;
    node.queue.touch(node);
    return node.value;
  }

  /** Stores the value, and counts as a read of its key. It takes `weight` of the capacity. */
  set(key: string, value: Value, weight = 1): void {
    const queue = this.nodes.get(key)?.queue ?? this.window;
    this.delete(key);
    const hash = hashText(key) | 0;
    const node = {
      key,
      value,
      hash,
      weight,
      fullIn: -1,
      queue,
      older: undefined,
      newer: undefined,
    };
    this.sketch.record(hash);
    this.nodes.set(key, node);
    this.index?.add(key, value);
    if (queue === this.main) return this.admit(node);
    queue.push(node);
    while (queue.oldest && queue.weight > queue.capacity) {
      const candidate = queue.oldest;
      queue.remove(candidate);
      this.admit(candidate);
    }
  }

  delete(key: string): void {
    const node = this.nodes.get(key);
    if (!node) return;
    node.queue.remove(node);
    this.forget(node);
  }

  keys(): Iterable<string> {
    return this.nodes.keys();
  }

  *entries(): Iterable<[string, Value]> {
    for (const { key, value } of this.nodes.values()) yield [key, value];
  }

  private forget({ key, value }: Node<Value>): void {
    this.nodes.delete(key);
    this.index?.delete(key, value);
  }

  private admit(candidate: Node<Value>): void {
    const { main, sketch } = this;
    while (main.weight + candidate.weight > main.capacity) {
      const victim = candidate.weight > main.capacity ? undefined : main.oldest;
      if (!victim || sketch.estimate(candidate.hash) <= sketch.estimate(victim.hash)) {
        // The next candidate is compared with a different key. Otherwise one popular key at the end
        // of the list would keep every new key out.
        if (victim) main.touch(victim);
        return this.forget(candidate);
      }
      this.delete(victim.key);
    }
    main.push(candidate);
  }
}
