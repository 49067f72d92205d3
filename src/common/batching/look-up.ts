const isId = (item: unknown) => ['number', 'string', 'bigint'].includes(typeof item);

/**
 * Finds an item's value in a batch's result. `1`, `'1'` and `1n` find each other's, since MySQL
 * takes them for one id and its driver may answer with another type than it was asked with.
 */
export function lookUpIn<Item, Value>(
  values: ReadonlyMap<Item, Value>,
): (item: Item) => Value | undefined {
  let byText: Map<string, Value> | undefined;
  return (item) => {
    const value = values.get(item);
    if (value !== undefined || !isId(item)) return value;
    byText ??= new Map(
      [...values].filter(([key]) => isId(key)).map(([key, found]) => [String(key), found]),
    );
    return byText.get(String(item));
  };
}
